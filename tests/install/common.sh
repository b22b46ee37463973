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

declared_functions() {
    sed -n 's/^[a-z].*[ *]\(spinpark_[a-z_]*\)(.*/\1/p' "$root/include/spinpark.h" | sort
}

# The lines of the Markdown on standard input that are fenced as LANGUAGE.
blocks() {
    awk -v fence="\`\`\`$1" '/^```/ { inside = $0 == fence; next } inside'
}
