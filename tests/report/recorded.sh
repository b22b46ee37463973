#!/bin/sh
# Usage: recorded.sh CASE COMMAND PROGRAM
# What `spinpark record` says of reader-writer locks and conditions. PROGRAM is to_record.c.
spinpark=$(realpath "$2") program=$(realpath "$3")
unset DEBUGINFOD_URLS
# shellcheck source=tests/command/harness.sh
. "$(dirname "$0")/../command/harness.sh"

record() { # SCENE...
    rm -f spinpark.json
    attempt "$spinpark" record "$program" "$@"
    [ "$status" -eq 0 ] || wrong "status $status"
}

holds() { # JQ-EXPRESSION
    [ "$(jq "$1" spinpark.json)" = true ] || wrong "not true of the report: $1"
}

record_names_a_rwlocks_holder_and_waiter() {
    for side in writer reader; do
        record $side $side $side
        holds '[.locks[] | [.kind, .symbol, .contended]] == [["spinpark rwlock", "table_lock", 3]]'
        said "held by +[0-9]+%  hog_$side"
        said "waited in +100%  victim_of_$side"
    done
}

record_leaves_out_waits_for_a_condition() {
    record condition writer condition
    holds '[.locks[] | [.symbol, .contended]] == [["table_lock", 1]]'
}

"$1"
