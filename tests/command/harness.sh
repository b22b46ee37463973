# shellcheck shell=sh
# For shell tests that run a command and look at its status and output, in a scratch directory.
set -eu
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
work=$(pwd -P)

# attempt COMMAND...: keeps the status, and the output in the files "out" and "err".
attempt() {
    attempted=$*
    status=0
    "$@" >"$work/out" 2>"$work/err" || status=$?
}

wrong() {
    printf 'failed: %.300s\n  %s\n' "$attempted" "$1" >&2
    tail -n 20 "$work/out" "$work/err" >&2
    exit 1
}

# expect STATUS LINES COMMAND...: also counts the lines on stderr.
expect() {
    expected_status=$1 expected_lines=$2
    shift 2
    attempt "$@"
    [ "$status" -eq "$expected_status" ] || wrong "status $status, not $expected_status"
    [ "$(wc -l <"$work/err")" -eq "$expected_lines" ] || wrong "not $expected_lines lines on stderr"
}

# Each takes an extended regular expression.
printed() { grep -Eq -- "$1" "$work/out" || wrong "stdout lacks $1"; }
said() { grep -Eq -- "$1" "$work/err" || wrong "stderr lacks $1"; }
printed_nothing() { [ ! -s "$work/out" ] || wrong "stdout is not empty"; }
