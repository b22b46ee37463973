# shellcheck shell=sh
# For scripts that take CASE COMMAND SCENES, and look at a scene from outside.
# shellcheck disable=SC2034 # the scripts use them
spinpark=$(realpath "$2") scenes=$(realpath "$3")
without_probes=$(dirname "$scenes")/without_probes
here=$(cd "$(dirname "$0")" && pwd)
unset DEBUGINFOD_URLS
# shellcheck source=tests/command/harness.sh
. "$here/../command/harness.sh"

skip() { echo "skipped: $1" && exit 77; }
command -v jq >/dev/null || skip "needs jq"

attempted=$1
started=
# A `spinpark record` passes the signal on, and then cleans up after itself.
stop() {
    signal=KILL
    ! grep -qsx spinpark "/proc/${started:-none}/comm" || signal=TERM
    [ -z "$started" ] || { kill -$signal "$started" && wait "$started"; } 2>/dev/null || true
    started=
}
trap 'stop; rm -rf "$work"' EXIT

# await COMMAND...: until it succeeds.
await() {
    for _ in $(seq "${TRIES:-500}"); do
        ! "$@" || return 0
        sleep 0.01
    done
    attempted=$* && wrong "it never came true"
}

# start COMMAND...: ends the previous scene. `pid` is then the process that the new one announces.
start() {
    stop
    : >announced
    "$@" >announced &
    started=$!
    await test -s announced
    read -r pid <announced
    head -c 1 "/proc/$pid/environ" >/dev/null 2>&1 || [ "$(id -u)" = 0 ] || skip "may not trace"
}

# holds FILTER [FILE]: the JSON, by default on stdout, passes jq's filter.
holds() { jq -e "$1" "${2:-out}" >/dev/null || wrong "not so: $1"; }
