# shellcheck shell=sh
# What the scripts here share. Each runs in a scratch directory outside the checkout.
set -eu
export LC_ALL=C

here=$(cd "$(dirname "$0")" && pwd)
root=$(cd "$here/../.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
trap 'exit 130' INT TERM

fail() {
    echo "failed: $*" >&2
    exit 1
}

skip() {
    echo "skipped: $*"
    exit 77
}

need() {
    for tool; do
        command -v "$tool" >/dev/null || skip "needs $tool"
    done
}

# Runs a command, which must succeed, and keeps its output for `printed`.
run() {
    "$@" >"$scratch/output" 2>&1 </dev/null && return
    cat "$scratch/output" >&2
    fail "$*"
}

printed() {
    grep -Eq -- "$1" "$scratch/output" && return
    cat "$scratch/output" >&2
    fail "nothing above matches: $1"
}

# The README's three questions, put to an installed command.
command_answers() { # COMMAND
    run cc -g -pthread "$root/examples/preload.c" -o ordinary
    run "$1" run --mutex --set VERBOSE=on -- ./ordinary
    printed '^spinpark: counters .* contended=[1-9]'
    run "$1" record -- ./ordinary
    printed 'held by +100% +main'

    [ "$(uname -m)" = x86_64 ] || return 0
    run cc -g -pthread "$root/examples/bank.c" -o bank
    ./bank &
    bank=$!
    for _ in $(seq 300); do
        [ "$(grep -ls '^202 ' /proc/$bank/task/*/syscall | wc -l)" = 2 ] && break # both in futex
        sleep 0.1
    done
    "$1" why $bank >"$scratch/output" 2>&1 || true
    kill $bank
    grep -q 'permi' "$scratch/output" && skip "may not trace a sibling process"
    printed '^Deadlock'
}

declared_functions() {
    sed -n 's/^[a-z].*[ *]\(spinpark_[a-z_]*\)(.*/\1/p' "$root/include/spinpark.h" | sort
}

# The lines of the Markdown on standard input that are fenced as LANGUAGE.
blocks() {
    awk -v fence="\`\`\`$1" '/^```/ { inside = $0 == fence; next } inside'
}
