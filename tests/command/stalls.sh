#!/bin/sh
# Waits that have not ended. The arguments are those of recording.sh.
# shellcheck disable=SC2016 # jq and the started shell expand these
# shellcheck source=tests/command/recording.sh
. "$(dirname "$0")/recording.sh"
stalls=$programs/stalls

start_stall() { # ARGUMENT...
    attempted="spinpark $*"
    rm -f ready spinpark.json
    "$spinpark" "$@" >out 2>err &
    recorder=$!
    await test -e ready
}

stuck_lines() { [ "$(grep -c 'is stuck' err)" -ge "$1" ]; }

test_each_kind_of_deadlock_is_announced_and_shown() {
    for kind in mutex rwlock semaphore retaking; do
        start_stall record --set STUCK_AFTER=100ms "$stalls" gate $kind
        await stuck_lines 2
        kill -TERM "$recorder"
        await_recorder 143
        [ "$(grep -c 'is stuck: the holder is thread [0-9]*, which is alive.*spinpark why' err)" = 2 ] ||
            wrong "not one line for each lock"
        said '^deadlock:'
        said "waits in hog_in_$kind for ledger, which thread [0-9]+ holds"
        said "waits in victim_in_$kind for "
        holds '(.deadlocks | map(length)) == [2] and ([.locks[].in_progress[].wait_ns] | min > 90e6)'
    done
}

test_a_lock_that_names_no_holder_is_announced_and_shown_too() {
    for kind in spinlock native; do
        start_stall record --set STUCK_AFTER=100ms "$stalls" $kind
        await stuck_lines 2
        kill -TERM "$recorder"
        await_recorder 143
        said "waiting .* thread [0-9]+: victim_in_$kind"
        holds '[.locks[].in_progress | length] == [1, 1]'
    done
}

test_idle_waits_are_neither_stuck_nor_in_progress() {
    record 0 --set STUCK_AFTER=50ms "$stalls" idle
    ! stuck_lines 1 || wrong "it is said to be stuck"
    holds '.locks == []'
}

test_top_shows_a_stall_with_its_holder() {
    start_stall record "$stalls" asleep
    "$spinpark" top --once "$recorder" >screen
    rm ready
    await_recorder 0
    mv screen out
    printed '2 of these waits had not ended'
    printed '^ 1  accounts +pthread mutex +2 '
    printed 'waiting +[0-9.]+s  thread [0-9]+: victim_of_sleep'
    printed 'behind thread [0-9]+, '
    [ "$(uname -m)" != x86_64 ] || printed 'hog_asleep|sleep_ns'
}

test_a_programs_own_report_has_its_waits_in_progress() {
    start_stall run --mutex --report=own.json --set REPORT_EVERY=20ms "$stalls" asleep
    await sh -c '[ "$(jq "[.locks[].in_progress[].holder.thread] == [$0, $0]" own.json)" = true ]' "$recorder"
    rm ready
    await_recorder 0
}

"test_$1"
