# shellcheck shell=sh
# For scripts that take CASE COMMAND, and work on the stored reports of each release.
# shellcheck disable=SC2034 # the scripts use them
spinpark=$(realpath "$2")
here=$(cd "$(dirname "$0")" && pwd)
recorded=$here/../command/recorded.json released=$here/../report/version-1.json
# shellcheck source=tests/command/harness.sh
. "$here/../command/harness.sh"

need() { # COMMAND...
    for tool; do
        command -v "$tool" >/dev/null || { echo "skipped: needs $tool" && exit 77; }
    done
}

need jq
