#!/bin/sh
# Installs what is missing, builds in build/, runs the tests and closes with their tally.
set -eu

usage() {
    cat <<END
usage: tests/run.sh [--wide | --all]
By default it runs the suites that try the product as a user would, in under three minutes.
  --wide  every kind of check, as CI does: also the explorer, the model, the fallbacks, the
          installation, the sanitizers, and each CPU port once
  --all   the same, with the explorer's full search and every emulated target
END
}

groups='build test sanitize cross' parts='meson_suites tests/sanitizers.sh tests/cross/run.sh'
suites='' setup=usual extent=''
case $* in
'')
    groups='build test' parts=meson_suites
    suites=lock,policy,settings,dropin,hosts,mutex,stuck,report,command,hangs,examples
    ;;
--wide) ;;
--all) setup=all extent=--all ;;
-h | --help) usage && exit 0 ;;
*) usage >&2 && exit 2 ;;
esac

cd "$(dirname "$0")/.."
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
trap 'exit 130' INT TERM

meson_suites() {
    if [ -f build/build.ninja ]; then
        meson setup --reconfigure build -Dsuites="$suites" >/dev/null # finds what was installed since
    else
        meson setup build -Dsuites="$suites"
    fi || return
    ninja -C build || return
    rm -f build/meson-logs/testlog*.json
    # Most tests sleep more than they compute. The tally decides whether they passed.
    meson test -C build --setup $setup --print-errorlogs --num-processes $((2 * $(nproc))) || true
    tests/tally.sh build/meson-logs/testlog*.json
}

# Runs a part that closes with its own tally. One that fails without counting a failure, as a
# broken build does, counts as one.
run_part() {
    printf '\n== %s\n' "$1"
    started=$(date +%s)
    rm -f "$scratch/ok"
    { "$1" ${extent:+"$extent"} && : >"$scratch/ok"; } 2>&1 | tee "$scratch/log"
    tally=$(grep -E '^[0-9]+ passed, ' "$scratch/log" | tail -n 1)
    echo "$tally" >>"$scratch/tallies"
    case $tally in
    '' | *' 0 failed'*) [ -e "$scratch/ok" ] || echo '0 passed, 1 failed, 0 skipped' ;;
    esac >>"$scratch/tallies"
    printf '== %s took %d s\n' "$1" $(($(date +%s) - started))
}

# shellcheck disable=SC2086 # a list of groups
tools/bootstrap.sh $groups
for part in $parts; do
    run_part "$part"
done
echo
tests/tally.sh "$scratch/tallies"
