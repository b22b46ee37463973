#!/bin/sh
# Races unmodified programs on glibc's locks and on spinpark's, and checks their results.
# Its servers listen only on loopback or on a Unix socket.
set -eu
export LC_ALL=C

root=$(cd "$(dirname "$0")/../../.." && pwd)
here=$root/tools/measure/races/mutex
# shellcheck source=examples/side-by-side.sh
. "$root/examples/side-by-side.sh"
# shellcheck source=tools/measure/races/mutex/rows.sh
. "$here/rows.sh"
# shellcheck source=tools/measure/races/mutex/smoke.sh
. "$here/smoke.sh"

RACES='leveldb-writes-2 leveldb-writes-8 leveldb-2 leveldb-8 openssl-2 openssl-8 kyoto
sysbench-mutex sysbench-threads queue-2 queue-8 barriers-2 barriers-8
robust-20 robust-200 robust-2000
memcached memcached-light redis pigz zstd python java idle-1 idle-4
uncontended one-thread lone-recursive lone-shared lone-robust
lone-reader lone-writer lone-signal noise'
SMOKES='python-tests java git'

usage() {
    cat <<END
usage: tools/measure/races/mutex.sh [OPTION]... [ROW]...
  --seconds N  how long each row goes on starting rounds (12)
  --plain      race plain against plain, which shows a row's own noise
  --hogs N     run that many busy loops beside the race
  --smoke      instead, check that large programs work the same: $SMOKES
  --build DIR  the Meson build directory (build-demo)
The rows, all of them by default:
$RACES
SPINPARK_* settings pass through. For one CPU, start it with taskset -c 0.
END
}

seconds=12 hogs=0 plain='' smoke='' rows=''
while [ $# -gt 0 ]; do
    case $1 in
    --seconds) seconds=${2-} && shift ;;
    --hogs) hogs=${2-} && shift ;;
    --build) build=${2-} && shift ;;
    --plain) plain=yes ;;
    --smoke) smoke=yes ;;
    -h | --help) usage && exit 0 ;;
    -*) usage >&2 && exit 2 ;;
    *) rows="$rows $1" ;;
    esac
    [ $# -gt 0 ] || fail "the last option needs a value"
    shift
done
case $seconds in '' | 0* | *[!0-9]*) fail "'$seconds' is not a positive whole number" ;; esac
case $hogs in '' | *[!0-9]*) fail "'$hogs' is not a whole number" ;; esac
if [ -n "$smoke" ]; then known=$SMOKES; else known=$RACES; fi
for row in ${rows:=$known}; do
    echo "$known" | tr ' ' '\n' | grep -qxF -- "$row" || fail "there is no row '$row'; see --help"
done

# ---- What the rows use ----

compile() { # SOURCE LINKER-ARGUMENT...
    "${CC:-cc}" -O2 -g -D_GNU_SOURCE -pthread -I"$root/tests/support" \
        -o "$work/$(basename "$1" .c)" "$@"
}

unpack() { # PACKAGE
    [ ! -d "$build/$1" ] || return 0
    echo "Unpacking Debian's $1 in $build/$1" >&2
    (cd "$work" && apt-get -qq -o APT::Sandbox::User="$(id -un)" download "$1") ||
        fail "cannot download $1; 'apt-get update' may help"
    dpkg -x "$work/$1"_*.deb "$build/$1"
}

wrong() {
    tail -n 20 "$run.err" >&2
    grep -I '' "$run.out" | tail -n 20 >&2
    fail "$row, ${library:+with }${library:-plain}: $*"
}

# Leaves "OPERATIONS SECONDS CPU-SECONDS" in the file $run. The CPU time is the server's, if one
# runs. A load generator is always plain.
timed() { # OPERATIONS preloaded|plain COMMAND...
    operations=$1 loaded=$library
    [ "$2" = preloaded ] || loaded=''
    shift 2
    "$work/measure" "$run.times" "${server:-0}" env LD_PRELOAD="$loaded" "$@" \
        >"$run.out" 2>"$run.err" </dev/null || wrong "status $?"
    echo "$operations $(cat "$run.times")" >"$run"
}

printed() { # EXTENDED-REGULAR-EXPRESSION
    grep -Eq -- "$1" "$run.out" || wrong "its output lacks $1"
}

start_server() { # COMMAND...
    env LD_PRELOAD="$library" "$@" >"$work/server.log" 2>&1 &
    server=$!
}

await_server() { # COMMAND...
    for _ in $(seq 1000); do
        ! "$@" || return 0
        kill -0 "$server" 2>/dev/null || break
        sleep 0.01
    done
    cat "$work/server.log" >&2
    fail "$row did not start"
}

# They keep nothing, and an orderly exit can take a second.
stop_server() {
    [ -n "$server" ] || return 0
    kill -KILL "$server" 2>/dev/null || true
    wait "$server" 2>/dev/null || true
    rm -f "$work"/*.socket
    server=''
}

# ---- Running them ----

prepare() {
    name=$(echo "$row" | tr - _) together='' contender=$preload
    [ -z "$plain" ] || contender=''
    ! command -v "prepare_$name" >/dev/null || "prepare_$name"
}

choose_side() { # plain|contender
    run=$work/$1 library=''
    [ "$1" = plain ] || library=$contender
}

run_side() { # plain|contender PLACE-IN-THE-ROUND
    choose_side "$1"
    place=$2
    "run_$name"
}

run_round() { # FIRST SECOND
    if [ -n "$together" ]; then
        run_side "$1" 0 &
        run_side "$2" 1
        wait $!
    else
        run_side "$1" 0
        run_side "$2" 1
    fi
    paste "$work/plain" "$work/contender" >>"$work/rounds"
}

# The median of the rounds' figures, and the range of their middle half.
summarise() { # AWK-EXPRESSION
    awk "{ print $1 }" "$work/rounds" | sort -g >"$work/sorted"
    awk -v median="$(median <"$work/sorted")" '{ v[NR] = $1 } END { q = int((NR + 3) / 4)
        printf "%.2f (%.2f to %.2f)", median, v[q], v[NR + 1 - q] }' "$work/sorted"
}

print_row() {
    printf '%-17s %6s %11s   %-20s  %s\n' "$@"
}

# shellcheck disable=SC2016 # awk's fields
race() {
    : >"$work/rounds"
    round=0 end=$(($(date +%s%3N) + seconds * 1000))
    while [ "$(date +%s%3N)" -lt $end ]; do
        round=$((round + 1))
        if [ $((round % 2)) = 1 ]; then run_round plain contender; else run_round contender plain; fi
    done
    print_row "$row" $round "$(printf %.3g "$(awk '{ print $1 / $2 }' "$work/rounds" | median)")" \
        "$(summarise '($4 / $5) / ($1 / $2)')" "$(summarise '($6 / $4) / ($3 / $1)')"
}

compare_outcomes() {
    for side in plain contender; do
        choose_side $side
        "smoke_$name" >"$run.outcome"
    done
    diff "$work/plain.outcome" "$work/contender.outcome" >&2 || fail "$row: the outcomes differ"
    printf '%-7s the same with and without: %s\n' "$row" "$(cat "$run.outcome")"
}

stop_hogs() {
    for hog in $hog_ids; do kill "$hog"; done
}

server='' hog_ids=''
work=$(mktemp -d)
trap 'stop_server; stop_hogs; wait; rm -rf "$work"' EXIT
trap 'exit 130' HUP INT TERM

if [ -n "$smoke" ]; then group=smoke; else group=race; fi
"$root/tools/bootstrap.sh" $group
build_targets spinpark-mutex
preload=$build/lib/libspinpark-mutex.so
env SPINPARK_VERBOSE=on LD_PRELOAD="$preload" true 2>"$work/start"
if ! grep -q '^spinpark: start' "$work/start" || grep 'left to libc' "$work/start" >&2; then
    fail "spinpark does not replace every kind of lock here"
fi
compile "$here/measure.c"
for _ in $(seq "$hogs"); do
    sh -c 'while :; do :; done' &
    hog_ids="$hog_ids $!"
done

if [ -z "$smoke" ]; then
    echo "Ratios to the plain run of the same round: the median, and the middle half."
    print_row row rounds 'plain ops/s' rate 'CPU per operation'
fi
for row in $rows; do
    prepare
    if [ -n "$smoke" ]; then compare_outcomes; else race; fi
done
