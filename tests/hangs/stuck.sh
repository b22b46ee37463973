#!/bin/sh
# usage: stuck.sh CASE COMMAND SCENES
# shellcheck disable=SC2086 # verbs and scenes come with their arguments
# shellcheck source=tests/hangs/common.sh
. "$(dirname "$0")/common.sh"

# announces VERB SCENE HOLDER
announces() {
    start "$spinpark" $1 --set STUCK_AFTER=50ms "$scenes" $2 2>err
    await grep -Eq "is stuck: the holder is $3.*\`spinpark why [0-9]+\` tells more" err
}

every_kind_is_announced() { # VERB
    for scene in deadlock 'deadlock recursive' 'deadlock error-checking' 'deadlock robust' writer; do
        announces "$1" "$scene" 'thread [0-9]+, which is alive'
    done
    announces "$1" relock 'thread [0-9]+ itself'
    announces "$1" 'retake leak' 'thread [0-9]+, which died'
    for kind in '' robust; do
        announces "$1" "retake_behind $kind" 'thread [0-9]+, which is alive'
    done
    announces "$1" dead_process 'thread [0-9]+, which died'
    announces "$1" dead_main 'thread [0-9]+, which died'
    announces "$1" upgrade unknown
    announces "$1" spinning ''
}

test_replaced_locks_of_every_kind_are_announced() { every_kind_is_announced 'run --mutex'; }
test_recorded_locks_of_every_kind_are_announced() { every_kind_is_announced record; }

test_a_recorded_lock_is_announced_once() {
    for verb in record 'record --replace'; do
        start "$spinpark" $verb --set STUCK_AFTER=50ms "$scenes" accepting 2>err
        await grep -q 'is stuck' err
        sleep 0.3
        [ "$(grep -c 'is stuck' err)" = 1 ] || wrong "not once"
    done
}

test_a_recorded_program_is_aborted_and_its_report_kept() {
    attempt "$spinpark" record --set STUCK_AFTER=50ms --set STUCK_ACTION=abort "$scenes" relock
    [ "$status" = 134 ] || wrong "status $status"
    said 'is stuck.* at .*scenes\+0x'
    holds '.locks[0].symbol == "accounts"' spinpark.json
}

test_idle_and_stopped_time_is_not_stuck_under_record() {
    start "$spinpark" record --set STUCK_AFTER=20ms "$scenes" idle 2>err
    sleep 0.2
    ! grep -q 'is stuck' err || wrong "an idle wait is stuck"

    start "$spinpark" record --set STUCK_AFTER=1s --set STUCK_ACTION=abort "$scenes" pausing 2>err
    await grep -q '^State:.T' "/proc/$pid/status"
    sleep 1.3
    kill -CONT "$pid"
    wait "$started" || wrong "it was aborted"
    started=
}

"test_$1"
