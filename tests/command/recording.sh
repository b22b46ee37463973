# shellcheck shell=sh
# For scripts that take CASE COMMAND SCENES, and record the programs that lie beside SCENES.
# shellcheck disable=SC2034 # the scripts use them
spinpark=$(realpath "$2") scenes=$(realpath "$3")
programs=${scenes%/*} here=$(cd "$(dirname "$0")" && pwd)
unset DEBUGINFOD_URLS
# shellcheck source=tests/command/harness.sh
. "$here/harness.sh"

record() { # STATUS ARGUMENT...
    expected_status=$1
    shift
    rm -f spinpark.json
    attempt "$spinpark" record "$@"
    [ "$status" -ne 77 ] || exit 77
    [ "$status" -eq "$expected_status" ] || wrong "status $status, not $expected_status"
}

holds() { # JQ-EXPRESSION
    [ "$(jq "$1" spinpark.json)" = true ] || wrong "not true of the report: $1"
}

# The table's first lock has this holder first.
blames() { # FUNCTION
    grep -m 1 'held by' err | grep -Eq "%  $1( |\$)" || wrong "the first holder is not $1"
}

await() { # COMMAND...
    tries=0
    until "$@"; do
        [ $((tries += 1)) -lt 1000 ] || wrong "waited in vain for $*"
        sleep 0.02
    done
}

# The program ends by itself once the directory is gone.
start_recording() { # STEP...
    attempted="record $* go-on"
    "$spinpark" record "$scenes" "$@" go-on >out 2>err &
    recorder=$!
    await test -e ready
}

await_recorder() { # STATUS
    status=0
    wait "$recorder" || status=$?
    [ "$status" -eq "$1" ] || wrong "status $status, not $1"
}

need_lines() {
    readelf -S "$scenes" | grep -q debug_line || exit 77
}
