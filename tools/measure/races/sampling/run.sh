#!/bin/sh
# usage: tools/measure/races/sampling/run.sh [speed | blame]...
#
# Measures what `spinpark record -p` costs a program, and how much of the blame it gives to the true
# holder. The two take about two minutes. BENCH_BUILD names the build directory.
set -eu
export LC_ALL=C

here=$(cd "$(dirname "$0")" && pwd)
root=$(cd "$here/../../../.." && pwd)
build=${BENCH_BUILD:-$root/build-demo}
# shellcheck source=examples/side-by-side.sh
. "$root/examples/side-by-side.sh"

speed() { # THREADS HOLD_NS WAY
    ratio=$("$work/holds" "$@" "$build/tools/spinpark" 2>"$work/table") || fail "$(cat "$work/table")"
    printf '%2d threads, holds of %7d ns, %-9s: %s of the plain rate\n' "$@" "$ratio"
}

share_of() { # FIELD-OF-HOLDER FIELD-OF-LOCK
    jq ".locks[0] | ([.holders[] | select(.stack[0].function == \"hog\").$1] | add // 0) / .$2" \
        "$work/report.json"
}

blame() { # THREADS HOLD_NS WAY
    "$work/holds" "$@" &
    "$build/tools/spinpark" record -p $! --delay=200ms --duration=4s -o "$work/report.json" \
        2>"$work/table" || { kill $! && fail "$(cat "$work/table")"; }
    kill $!
    wait $! 2>/dev/null || true
    printf '%2d threads, holds of %7d ns, %-9s: %.2f of the blame, seen in %.2f of the samples\n' \
        "$@" "$(share_of wait_ns total_wait_ns)" "$(share_of samples samples)"
}

[ $# -gt 0 ] || set -- speed blame
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
trap 'exit 130' HUP INT TERM
build_targets spinpark:executable
"${CC:-cc}" -O2 -g -D_GNU_SOURCE -pthread -I"$root/include" -I"$root/lib" \
    -I"$root/tests/support" -o "$work/holds" "$here/holds.c"

for part; do
    case $part in speed | blame) ;; *) fail "'$part' is neither speed nor blame" ;; esac
    for threads in 2 8; do
        "$part" $threads 1000000 computing
        "$part" $threads 1000000 sleeping
        "$part" $threads 1000000 seldom
        "$part" $threads 200 computing
    done
done
