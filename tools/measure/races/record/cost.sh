#!/bin/sh
# usage: tools/measure/races/record/cost.sh [pairs | sites | leveldb | sysbench | unbound]...
#
# Measures what `spinpark record` costs, in interleaved rounds of a plain and a recorded run, and
# prints medians. All of it takes about two minutes. BENCH_BUILD names the build directory, and
# ROUNDS the number of rounds.
set -eu
export LC_ALL=C

here=$(cd "$(dirname "$0")" && pwd)
root=$(cd "$here/../../../.." && pwd)
build=${BENCH_BUILD:-$root/build-demo}
rounds=${ROUNDS:-16}
# shellcheck source=examples/side-by-side.sh
. "$root/examples/side-by-side.sh"

compile() { # NAME LINKER-ARGUMENT...
    name=$1
    shift
    "${CC:-cc}" -O2 -g -D_GNU_SOURCE -pthread -I"$root/include" -I"$root/lib" \
        -I"$root/tests/support" -o "$work/$name" "$here/$name.c" "$@"
}

recorded() {
    "$build/tools/spinpark" record -o "$work/report.json" -- "$@" 2>"$work/table" ||
        fail "$(cat "$work/table")"
}

# Runs a function that takes the launcher, and leaves "PLAIN RECORDED" lines in the file "rounds".
race() { # FUNCTION ARGUMENT
    for round in $(seq "$rounds"); do
        if [ $((round % 2)) = 1 ]; then
            plain=$("$1" env "$2") watched=$("$1" recorded "$2")
        else
            watched=$("$1" recorded "$2") plain=$("$1" env "$2")
        fi
        echo "$plain $watched"
    done >"$work/rounds"
}

median_of() { # AWK-EXPRESSION
    awk "{ print $1 }" "$work/rounds" | median
}

run_pairs() {
    "$1" "$work/pairs" "$2"
}

# shellcheck disable=SC2016 # awk's fields
pairs() {
    compile pairs -L"$build/lib" -Wl,-rpath,"$build/lib" -lspinpark
    for kind in mutex mutex-one-thread read-lock write-lock spinlock spinpark; do
        race run_pairs $kind
        printf 'uncontended %-17s %5.1f ns a pair, and %.1f ns more when recorded\n' $kind \
            "$(median_of '$1')" "$(median_of '$2 - $1')"
    done
}

sites() {
    compile many_sites -ldl
    printf '200,000 call sites on one lock: %.1f us a wait\n' \
        "$(for _ in 1 2 3; do recorded "$work/many_sites"; done | median)"
}

# shellcheck disable=SC2016 # awk's fields
print_ratio() {
    printf '%-29s %.2f of the plain rate when recorded (rounds: %s)\n' "$1" \
        "$(median_of '$2 / $1')" "$(awk '{ printf "%.2f\n", $2 / $1 }' "$work/rounds" | sort -g |
            sed -n '1s/$/ to/p; $p' | xargs)"
}

race_leveldb() { # THREADS
    for round in $(seq "$rounds"); do
        rm -rf "$work/database0" "$work/database1"
        "$work/leveldb_reads" "$work/database0" "$1" $((round % 2)) "$round" >"$work/plain" &
        recorded "$work/leveldb_reads" "$work/database1" "$1" $((1 - round % 2)) "$round" \
            >"$work/watched"
        wait $!
        paste "$work/plain" "$work/watched"
    done >"$work/rounds"
}

leveldb() {
    compile leveldb_reads -lleveldb
    for threads in 2 8; do
        race_leveldb $threads
        print_ratio "LevelDB's reads, $threads threads"
    done
    cat "$work/table"
}

run_sysbench() {
    "$1" sysbench mutex --threads="$2" --mutex-num=1 --mutex-locks=100000 --mutex-loops=100 run |
        awk '/total time:/ { print 1 / $3 }'
}

[ $# -gt 0 ] || set -- pairs sites leveldb sysbench unbound
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
trap 'exit 130' HUP INT TERM
"$root/tools/bootstrap.sh" record
build_targets spinpark:executable spinpark:shared_library spinpark-observe

for part; do
    case $part in
    pairs) pairs ;;
    sites) sites ;;
    leveldb) leveldb ;;
    sysbench) race run_sysbench 8 && print_ratio "sysbench mutex, 8 threads" && cat "$work/table" ;;
    unbound) "$root/tools/measure/races/unbound.sh" --record --build "$build" --rounds "$rounds" --seconds 1 ;;
    *) fail "'$part' is none of pairs, sites, leveldb, sysbench and unbound" ;;
    esac
done
