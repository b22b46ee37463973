#!/bin/sh
# Builds spinpark, then runs an ordinary pthread-spinlock program with and without the preload.
set -eu
export LC_ALL=C

root=$(cd "$(dirname "$0")/.." && pwd)
# shellcheck source=examples/side-by-side.sh
. "$root/examples/side-by-side.sh"

case $#:${1-} in
0:) ;;
2:--build) build=$2 ;;
1:-h | 1:--help) echo "usage: examples/demo.sh [--build DIR]" && exit 0 ;;
*) echo "usage: examples/demo.sh [--build DIR]" >&2 && exit 2 ;;
esac

build_targets spinpark-preload
program=$build/demo
"${CC:-cc}" -O2 -pthread -o "$program" "$root/examples/demo.c"

median_of() { # COLUMN
    printf %s "$results" | cut -d ' ' -f "$1" | median
}

cat <<END

examples/demo.c on $(nproc) CPUs: as it is, and with LD_PRELOAD=$preload
Each figure is the median of three runs, taken in turn.

            operations a second          CPU ns per operation      worst wait, ms
threads      plain   spinpark    gain       plain   spinpark       plain   spinpark
END
for threads in 1 2 16 64; do
    results=''
    for _ in 1 2 3; do
        plain=$("$program" "$threads")
        preloaded=$(LD_PRELOAD=$preload "$program" "$threads")
        results="$results$plain $preloaded
"
    done
    gain=$(printf %s "$results" | awk '{ print $4 / $1 }' | median)
    printf '%7d %10.0f %10.0f %6.2fx %11.0f %10.0f %11.2f %10.2f\n' "$threads" \
        "$(median_of 1)" "$(median_of 4)" "$gain" "$(median_of 2)" "$(median_of 5)" \
        "$(median_of 3)" "$(median_of 6)"
done
