#!/bin/sh
# Runs Debian's unbound, unmodified, under dnsperf: plain, and with spinpark preloaded.
# It needs no privilege, listens on loopback only, and answers from a root zone of its own.
set -eu
export LC_ALL=C

root=$(cd "$(dirname "$0")/../../.." && pwd)
# shellcheck source=examples/side-by-side.sh
. "$root/examples/side-by-side.sh"

usage() {
    cat <<END
usage: tools/measure/races/unbound.sh [--rounds N] [--seconds N] [--report[=PATH] | --record] [--build DIR]
  --rounds N       pairs of runs, one plain and one preloaded (9)
  --seconds N      length of each run (3)
  --report[=PATH]  instead, one preloaded run that ends with the contention report
  --record         compare with \`spinpark record\`, not the preload, and show its last table
  --build DIR      the Meson build directory (build-demo)
UNBOUND names the server to run. SPINPARK_* settings pass through.
END
}

rounds=9 seconds=3 report='' record='' names=1000
while [ $# -gt 0 ]; do
    case $1 in
    --rounds) rounds=${2-} && shift ;;
    --seconds) seconds=${2-} && shift ;;
    --build) build=${2-} && shift ;;
    --record) record=yes ;;
    --report) report=stderr ;;
    --report=/* | --report=stderr) report=${1#*=} ;;
    --report=?*) report=$PWD/${1#*=} ;;
    -h | --help) usage && exit 0 ;;
    *) usage >&2 && exit 2 ;;
    esac
    [ $# -gt 0 ] || fail "the last option needs a value"
    shift
done
for number in "$rounds" "$seconds"; do
    case $number in '' | 0* | *[!0-9]*) fail "'$number' is not a positive whole number" ;; esac
done

# Installing the package would start a service on port 53, so it is only unpacked.
find_unbound() {
    unbound=${UNBOUND:-$(PATH=$PATH:/usr/sbin command -v unbound || true)}
    [ -z "$unbound" ] || return 0
    unbound=$build/unbound/usr/sbin/unbound
    [ ! -x "$unbound" ] || return 0
    command -v apt-get >/dev/null || fail "please install unbound, or name it in UNBOUND"
    echo "Unpacking Debian's unbound in $build/unbound" >&2
    (cd "$work" && apt-get -qq -o APT::Sandbox::User="$(id -un)" download unbound) ||
        fail "cannot download unbound; 'apt-get update' may help"
    dpkg -x "$work"/unbound_*.deb "$build/unbound"
}

# unbound's threads share a port, so binding would not reveal another server there.
find_port() {
    port=$((20000 + $$ % 10000))
    while grep -qs ":$(printf %04X "$port") " /proc/net/udp /proc/net/udp6; do
        port=$((port + 1))
    done
}

# Sixteen threads and one slab per cache: every query takes the same spinlocks.
write_files() {
    cat >"$work/unbound.conf" <<END
server:
    interface: 127.0.0.1@$port
    outgoing-interface: 127.0.0.1
    do-not-query-address: 0.0.0.0/0
    do-ip6: no
    do-tcp: no
    num-threads: 16
    outgoing-range: 32
    msg-cache-slabs: 1
    rrset-cache-slabs: 1
    module-config: "iterator"
    username: ""
    chroot: ""
    pidfile: ""
    directory: "$work"
    use-syslog: no
auth-zone:
    name: "."
    zonefile: "root.zone"
    for-upstream: yes
    for-downstream: no
    fallback-enabled: no
END
    {
        echo ". 86400 IN SOA ns. nobody. 1 86400 86400 86400 86400"
        echo ". 86400 IN NS ns."
        echo "ns. 86400 IN A 127.0.0.1"
        seq -f "host%g.example. 86400 IN A 192.0.2.1" "$names"
    } >"$work/root.zone"
    seq -f "host%g.example. A" "$names" >"$work/queries"
}

start_server() { # VARIABLE=VALUE...
    : >"$work/log"
    env "$@" "$unbound" -d -c "$work/unbound.conf" >>"$work/log" 2>&1 &
    server=$!
    for _ in $(seq 200); do
        grep -q 'start of service' "$work/log" && return
        kill -0 "$server" 2>/dev/null || break
        sleep 0.05
    done
    cat "$work/log" >&2
    fail "unbound did not start"
}

stop_server() {
    [ -n "$server" ] || return 0
    kill "$server" 2>/dev/null || true
    wait "$server" || true
    server=''
}

query() {
    dnsperf -s 127.0.0.1 -p "$port" -a 127.0.0.1 -d "$work/queries" -t 1 "$@"
}

# Prints queries per second, the worst latency in milliseconds, and the queries lost.
measure() { # VARIABLE=VALUE...
    start_server "$@"
    query -n 1 -q 20 >/dev/null # fills the cache
    query -c 64 -T 2 -q 500 -l "$seconds" >"$work/dnsperf"
    stop_server
    awk '/Queries per second/ { rate = $4 }
         /Queries lost/ { lost = $3 }
         /Average Latency/ { worst = $NF * 1000 }
         /Response codes: +NOERROR [0-9]+ \(100.00%\)$/ { answered = 1 }
         END { if (!answered) exit 1; print rate, worst, lost }' "$work/dnsperf" && return
    cat "$work/dnsperf" >&2
    fail "unbound's answers were not all good"
}

run_plain() {
    measure >"$work/plain"
}

run_preloaded() {
    if [ -n "$record" ]; then
        measure "$build/tools/spinpark" record -o "$work/report.json" -- >"$work/preloaded"
        return
    fi
    measure LD_PRELOAD="$preload" SPINPARK_VERBOSE=1 "$@" >"$work/preloaded"
    grep '^spinpark: counters .* contended=' "$work/log" >>"$work/counters" ||
        fail "spinpark printed no counters, so it was not in use"
}

median_of() { # AWK-EXPRESSION
    awk "{ print $1 }" "$work/results" | median
}

print_row() { # LABEL, then both runs' three figures
    printf '%-7s %11.0f %9.1f %5.0f %14.0f %9.1f %5.0f\n' "$@"
}

# shellcheck disable=SC2016,SC2046 # awk's fields, and lists of figures
compare() {
    printf '%-7s %27s %30s\n' '' plain 'with spinpark'
    printf '%-7s %11s %9s %5s %14s %9s %5s\n' round queries/s 'worst ms' lost queries/s 'worst ms' lost
    for round in $(seq "$rounds"); do
        if [ $((round % 2)) = 1 ]; then
            run_plain
            run_preloaded
        else
            run_preloaded
            run_plain
        fi
        print_row "$round" $(paste "$work/plain" "$work/preloaded" | tee -a "$work/results")
    done
    print_row median $(for field in 1 2 3 4 5 6; do median_of "\$$field"; done)
    printf '\nWith spinpark, as medians of per-round ratios: %.2f of the rate, %.2f of the worst latency.\n' \
        "$(median_of '$4 / $1')" "$(median_of '$5 / $2')"
    if [ -n "$record" ]; then
        "$build/tools/spinpark" report "$work/report.json"
        return
    fi
    tr ' =' '\n ' <"$work/counters" | awk '
        NF == 2 && $1 != "pid" { if (!($1 in sum)) name[++names] = $1; sum[$1] += $2 }
        END {
            printf "Its counters inside unbound, over all rounds:"
            for (i = 1; i <= names; i++) printf " %s=%.0f", name[i], sum[name[i]]
            print ""
        }'
}

server=''
work=$(mktemp -d)
trap 'stop_server; rm -rf "$work"' EXIT
trap 'exit 130' HUP INT TERM

"$root/tools/bootstrap.sh" unbound
build_targets spinpark-preload ${report:+spinpark-report} ${record:+spinpark-observe spinpark:executable}
find_unbound
find_port
write_files
if [ -n "$report" ]; then
    run_preloaded SPINPARK_REPORT="$report"
    grep -v '^\[[0-9]*\] unbound\[' "$work/log"
    awk '{ printf "%.0f queries a second, worst latency %.1f ms, %d lost\n", $1, $2, $3 }' \
        "$work/preloaded"
else
    compare
fi
