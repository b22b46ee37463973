#!/bin/sh
# Races this tree's library against another one, in the benchmark's cells and the model's workloads.
set -eu
export LC_ALL=C

usage() {
    cat <<END
usage: tools/measure/against.sh REVISION|BUILD_DIRECTORY [build | model | LOCK [OPTION]...]
Prints this tree's rate over the other's: the geometric mean of each suite, and the worst cells.
  build  only builds both sides, in BENCH_BUILD (build-bench)
  model  the modelled workloads, which need no quiet machine
  LOCK   spinpark, preload or mutex-preload, in interleaved rounds of the benchmark. The options
         are the benchmark's, such as --suites rwlock, --rounds 21 or a cell.
The default is model and then spinpark, which takes about five minutes. A build directory must
have been set up with the tests, as it is by default.
END
}

root=$(cd "$(dirname "$0")/../.." && pwd)
build=${BENCH_BUILD:-$root/build-bench}
here=$root/tools/measure/model model=$build/tools/measure/model/model
# shellcheck source=tools/measure/model/common.sh
. "$here/common.sh"

# Those in which the default lock races as it is.
SUITES=grid,pinned,locks,processes,phases,sleeper,onecpu,hogs,coupled,crowd,cond,rwlock,readers

quietly() {
    "$@" >"$build/against.log" 2>&1 || { cat "$build/against.log" >&2 && exit 1; }
}

# Sets `other` to the build directory of a revision.
check_out() {
    commit=$(git -C "$root" rev-parse --quiet --verify "$1^{commit}") ||
        { echo "against.sh: '$1' is neither a revision nor a build directory" >&2 && exit 2; }
    other=$build/against/$commit/build
    [ ! -f "$other/build.ninja" ] || return 0
    mkdir -p "$other"
    git -C "$root" archive --prefix source/ "$commit" | tar -x --no-same-owner -C "$other/.."
    quietly meson setup "$other" "$other/../source" -Dsuites=model -Dreport=disabled
}

build_both() { # TARGET...
    quietly meson compile -C "$other" "$@"
    quietly meson compile -C "$build" "$@"
}

# Reads "GROUP CELL RATIO" lines.
summarise() {
    sort -k 3,3g | awk '
        { cells[$1]++; logs[$1] += log($3); all += log($3) }
        NR <= 5 { worst = worst sprintf("  %.3f  %s %s\n", $3, $1, $2) }
        END {
            for (group in cells)
                printf "%-12s %.3f over %d\n", group, exp(logs[group] / cells[group]), cells[group] | "sort"
            close("sort")
            printf "%-12s %.3f over %d\nThe lowest:\n%s", "all", exp(all / NR), NR, worst
        }'
}

race_models() {
    build_both model
    { sweep 8 32 128 1024 && sweep_readers; } | grep -E ' (threads|processes|preload|readers) ' \
        >"$build/against.runs"
    run_all <"$build/against.runs" >"$build/against.ours"
    (
        model=$(find "$other" -type f -path '*/model/model')
        run_all <"$build/against.runs" >"$build/against.theirs"
    )
    echo "Modelled:"
    awk 'NR == FNR { theirs[$1, $3, $4] = $9; next } { print $3, $1 ":" $4, $9 / theirs[$1, $3, $4] }' \
        "$build/against.theirs" "$build/against.ours" | summarise
}

race_locks() { # LOCK OPTION...
    lock=$1 && shift
    case $lock in
    spinpark) target=spinpark:shared_library ;;
    preload) target=spinpark-preload ;;
    mutex-preload) target=spinpark-mutex ;;
    *) usage >&2 && exit 2 ;;
    esac
    build_both "$target"
    quietly meson compile -C "$build" bench:executable bench-round
    "$build/tools/measure/bench/bench" --suites $SUITES --locks none --wait-rounds 0 \
        --lock "ours=$lock" --lock "theirs=$other/lib/lib${target%:*}.so" --anchor theirs \
        --csv "$build/against.csv" "$@" >"$build/against.txt"
    echo "Measured, with every cell in $build/against.txt:"
    awk -F , 'NR == 1 { for (i = 1; i <= NF; i++) column[$i] = i }
        $3 == "ours" { print $1, $2, $column["rate_of_anchor"] }' "$build/against.csv" | summarise
}

case ${1-} in
-h | --help) usage && exit 0 ;;
'' | -*) usage >&2 && exit 2 ;;
esac
"$root/tools/bootstrap.sh" build
mkdir -p "$build"
if [ -f "$1/build.ninja" ]; then other=$(cd "$1" && pwd); else check_out "$1"; fi
shift
[ -f "$build/build.ninja" ] || quietly meson setup "$build" "$root" -Dsuites=ports,bench,model

case ${1-} in
'')
    race_models
    race_locks spinpark
    ;;
build)
    build_both model spinpark:shared_library spinpark-preload
    quietly meson compile -C "$build" bench:executable bench-round
    ;;
model) race_models ;;
*) race_locks "$@" ;;
esac
