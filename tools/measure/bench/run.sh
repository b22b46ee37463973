#!/bin/sh
# Builds the benchmark, runs it, and sums up the results.
set -eu
export LC_ALL=C

here=$(cd "$(dirname "$0")" && pwd)
root=$(cd "$here/../../.." && pwd)
build=${BENCH_BUILD:-$root/build-bench}
# shellcheck source=tools/measure/publish.sh
. "$here/../publish.sh"

publish=false quick=false
case ${1-} in
--quick) quick=true && shift ;;
--publish) publish=true && shift ;;
-h | --help)
    cat <<END
usage: tools/measure/bench/run.sh [--quick | --publish] [OPTION]...
Takes about twelve minutes, and wants the machine to itself. It leaves bench.txt (the table),
bench.csv and bench.md (the verdict) in BENCH_BUILD, which is build-bench by default.
  --quick    instead, a minute's race against glibc's locks, scaled to this machine's CPUs
  --publish  also replace the CSV, the charts and the tables in docs/
Other options go to tools/measure/bench/bench in the build directory: see its --help.
END
    exit 0
    ;;
esac

# The quota cell needs a control group with the CPU controller. Try for one inside our own.
make_control_group() {
    for parent in "/sys/fs/cgroup/cpu$(sed -n 's/^[0-9]*:cpu\(,cpuacct\)\{0,1\}://p' /proc/self/cgroup)" \
        "/sys/fs/cgroup$(sed -n 's/^0:://p' /proc/self/cgroup)"; do
        if [ -f "$parent/cgroup.procs" ] && mkdir "$parent/spinpark-bench.$$" 2>/dev/null; then
            export BENCH_CGROUP="$parent/spinpark-bench.$$"
            trap 'rmdir "$BENCH_CGROUP"' EXIT
            trap 'exit 130' HUP INT TERM
            return
        fi
    done
}

describe_machine() {
    printf 'Measured on %s CPUs (%s), Linux %s, %s, with %s.\n' "$(nproc)" \
        "$(sed -n '/^model name/{s/.*: //p;q;}' /proc/cpuinfo | grep . || uname -m)" \
        "$(uname -r | cut -d - -f 1)" "$(getconf GNU_LIBC_VERSION)" \
        "$("${CC:-cc}" --version | head -n 1)"
}

judge() { # PART
    describe_machine
    awk -v part="$1" -f "$here/cells.awk" -f "$here/verdict.awk" "$build/bench.csv"
}

race_quickly() {
    "$root/tools/bootstrap.sh" build
    [ -f "$build/build.ninja" ] || meson setup "$build" "$root" -Dsuites=ports,bench,model >/dev/null
    ninja -C "$build" bench-quick >"$build/build.log" || { cat "$build/build.log" >&2 && exit 1; }
    echo "Racing for about a minute, best with nothing else running." >&2
    "$build/tools/measure/bench/bench" --quick --csv "$build/quick.csv" "$@" >"$build/quick.txt"
    describe_machine
    lscpu | grep -E '^(Thread\(s\) per core|Socket|NUMA node\(s\))' | tr -s ' ' | paste -s -d ';' - | sed 's/;/; /g'
    awk -f "$here/cells.awk" -f "$here/quick.awk" "$build/quick.csv"
}

if $quick; then
    race_quickly "$@"
    exit
fi

"$root/tools/bootstrap.sh" build bench
# Peers may have been installed since the directory was set up.
if [ -f "$build/build.ninja" ]; then
    meson setup --reconfigure "$build" "$root" >/dev/null
else
    meson setup "$build" "$root" -Dsuites=ports,bench,model
fi
ninja -C "$build" bench
[ -n "${BENCH_CGROUP-}" ] || make_control_group

# A pipeline would hide the benchmark's exit status.
rm -f "$build/bench.failed"
{ "$build/tools/measure/bench/bench" --csv "$build/bench.csv" "$@" || : >"$build/bench.failed"; } |
    tee "$build/bench.txt"
[ ! -e "$build/bench.failed" ] || exit 1

echo
judge peers >"$build/peers.md"
{ judge measures && "$build/tools/measure/bench/bench-inline"; } >"$build/measures.md"
cat "$build/peers.md" "$build/measures.md" | tee "$build/bench.md"
if $publish; then
    cp "$build/bench.csv" "$root/docs/bench.csv"
    "$here/charts.sh"
    publish_in "$root/docs/performance.md" figures "$build/peers.md"
    publish_in "$root/docs/internals/benchmark.md" figures "$build/measures.md"
fi
