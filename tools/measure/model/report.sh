#!/bin/sh
# Builds and runs the model, and rewrites the tables and the chart of docs/internals/model.md.
# usage: report.sh [BENCHMARK_CSV]
set -eu
here=$(cd "$(dirname "$0")" && pwd)
root=$(cd "$here/../../.." && pwd)
build=$root/build-model
model=$build/tools/measure/model/model
page=$root/docs/internals/model.md
csv=${1:-$root/docs/bench.csv}
# shellcheck source=tools/measure/model/common.sh
. "$here/common.sh"
# shellcheck source=tools/measure/publish.sh
. "$here/../publish.sh"

# publish TABLE [FILE]: replaces what lies between that table's two comments in the page.
publish() {
    table "$1" "$build/results" ${2+"$2"} >"$build/table"
    publish_in "$page" "$1" "$build/table"
}

# The benchmark's cells of 2 and 16 threads, such as 2t:100/300, on the 2-core machine.
bench_cells() {
    awk -F '[,:/]' '$1 == "grid" && $2 ~ /^(2|16)t$/ && $4 > 0 && $5 == "spinpark" {
        for (l = split("threads read-first", lock, " "); l; l--)
            print $2 ":" $3 "/" $4, "epyc", lock[l], $2 + 0, $3 + $4, 1, $3, 60
    }' "$csv"
}

if [ ! -f "$csv" ] && [ $# -gt 0 ]; then
    echo "report.sh: no such file: $csv (usage: report.sh [BENCHMARK_CSV])" >&2
    exit 2
fi
[ -f "$build/build.ninja" ] || meson setup "$build" "$root" -Dsuites=model >/dev/null
ninja -C "$build" tools/measure/model/model

echo "modelling, which takes about a minute" >&2
{ sweep 1 8 16 32 64 128 256 1024 && sweep_readers && history && { [ ! -f "$csv" ] || bench_cells; }; } | sort -u | run_all >"$build/results"

publish history "$here/published.txt"
publish rates
if [ -f "$csv" ]; then
    publish bench "$csv"
else
    echo "report.sh: there is no $csv, so the comparison with it stays as it is" >&2
fi
publish waits
publish scaling

table chart "$build/results" >"$build/chart"
gnuplot -e "data='$build/chart'; picture='$root/docs/internals/model.svg'" \
    -e "workloads='$(rows workloads.txt | cut -d ' ' -f 1 | xargs)'" "$here/chart.gnuplot"
