#!/bin/sh
# Installs what is missing, builds in build/, runs the tests and closes with their tally.
set -eu

usage() {
    echo "usage: tests/run.sh [--all]"
    echo "  --all  adds the sanitizer builds and the emulated CPUs, and installs their compilers"
}

groups='build test'
scripts=''
case $* in
'') ;;
--all) groups="$groups sanitize cross" scripts='tests/sanitizers.sh tests/cross/run.sh' ;;
-h | --help) usage && exit 0 ;;
*) usage >&2 && exit 2 ;;
esac

cd "$(dirname "$0")/.."
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
trap 'exit 130' INT TERM

meson_suites() {
    if [ -f build/build.ninja ]; then
        meson setup --reconfigure build >/dev/null # finds what was installed since
    else
        meson setup build
    fi || return
    ninja -C build || return
    rm -f build/meson-logs/testlog.json
    meson test -C build --print-errorlogs || true # the tally decides
    tests/tally.sh build/meson-logs/testlog.json
}

# Runs a part that closes with its own tally. One that fails without counting a failure, as a
# broken build does, counts as one.
run_part() {
    printf '\n== %s\n' "$1"
    started=$(date +%s)
    rm -f "$scratch/ok"
    { "$1" && : >"$scratch/ok"; } 2>&1 | tee "$scratch/log"
    tally=$(grep -E '^[0-9]+ passed, ' "$scratch/log" | tail -n 1)
    echo "$tally" >>"$scratch/tallies"
    case $tally in
    '' | *' 0 failed'*) [ -e "$scratch/ok" ] || echo '0 passed, 1 failed, 0 skipped' ;;
    esac >>"$scratch/tallies"
    printf '== %s took %d s\n' "$1" $(($(date +%s) - started))
}

# shellcheck disable=SC2086 # a list of groups
tools/bootstrap.sh $groups
for part in meson_suites $scripts; do
    run_part "$part"
done
echo
tests/tally.sh "$scratch/tallies"
