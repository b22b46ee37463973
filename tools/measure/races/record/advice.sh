#!/bin/sh
# usage: tools/measure/races/record/advice.sh
#
# Records a program that is made to have each cause of contention, and prints the advice. Then it
# measures what following that advice gains, as the median ratio of interleaved rounds. It takes
# about a minute. BENCH_BUILD names the build directory, and ROUNDS the number of rounds.
set -eu
export LC_ALL=C

here=$(cd "$(dirname "$0")" && pwd)
root=$(cd "$here/../../../.." && pwd)
build=${BENCH_BUILD:-$root/build-demo}
spinpark=$build/tools/spinpark
# shellcheck source=examples/side-by-side.sh
. "$root/examples/side-by-side.sh"

rate() { # CAUSE CURE
    case $2 in
    none) "$work/causes" "$1" ;;
    run) "$spinpark" run --mutex -- "$work/causes" "$1" ;;
    *) "$work/causes" "$1" "$2" ;;
    esac | cut -d ' ' -f 1
}

try() { # CAUSE CURE...
    cause=$1
    shift
    "$spinpark" record -o "$work/report.json" -- "$work/causes" "$cause" 2>&1 >/dev/null |
        sed -n '/^advice/,$p'
    for cure; do
        for _ in $(seq "${ROUNDS:-7}"); do
            echo "$(rate "$cause" none) $(rate "$cause" "$cure")"
        done | awk '{ printf "%.2f\n", $2 / $1 }' | sort -g >"$work/ratios"
        printf '=> %s, %s: %.1f times the rate (rounds: %s)\n' "$cause" "$cure" \
            "$(median <"$work/ratios")" "$(sed -n '1s/$/ to/p; $p' "$work/ratios" | xargs)"
    done
}

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
trap 'exit 130' HUP INT TERM
build_targets spinpark:executable spinpark-mutex spinpark-observe
"${CC:-cc}" -O2 -g -D_GNU_SOURCE -pthread -I"$root/tests/support" -o "$work/causes" "$here/causes.c"

try asleep moved
try running moved
try preempted fewer
try brief run split readers
