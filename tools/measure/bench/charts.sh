#!/bin/sh
# Redraws the charts from the benchmark's CSV.
# usage: tools/measure/bench/charts.sh [CSV [DIRECTORY [svg|png]]]
set -eu
export LC_ALL=C

here=$(cd "$(dirname "$0")" && pwd)
csv=${1:-$here/../../../docs/bench.csv}
directory=${2:-$(dirname "$csv")}

command -v gnuplot >/dev/null || "$here/../../../tools/bootstrap.sh" bench
data=$(awk -f "$here/cells.awk" -f "$here/charts.awk" "$csv")
cd "$directory"
printf '%s\n' "$data" |
    LC_ALL=C.UTF-8 gnuplot -e "set encoding utf8; format = '${3:-svg}'" /dev/stdin "$here/charts.gnuplot"
echo "Drew $PWD/bench-*.${3:-svg}"
