#!/bin/sh
# usage: sampling.sh CASE COMMAND SCENES
# shellcheck disable=SC2016 # jq's variables
# shellcheck source=tests/hangs/common.sh
. "$(dirname "$0")/common.sh"

succeeds() {
    attempt "$@"
    [ "$status" -eq 0 ] || wrong "status $status"
}

is_alive() { grep -q '^State:.[RSDt]' "/proc/$pid/status" || wrong "the program has ended"; }

# Of the waiting whose holder was seen, the share of one function.
blame_of() {
    echo ".locks[0].holders | map(select(.stack != [])) |
        (map(select(.stack[0].function == \"$1\").wait_ns) | add) / (map(.wait_ns) | add)"
}

test_the_holder_is_blamed_whether_it_runs_or_sleeps() {
    for scene in "${scenes}_unoptimised:" "$scenes:" "$scenes:sleeping"; do
        start "${scene%:*}" contended "${scene##*:}"
        succeeds "$spinpark" record -p "$pid" --duration=700ms
        is_alive
        said '^spinpark: scenes.* sampled [0-9]+ times'
        said '^ 1  accounts +pthread mutex'
        holds "$(blame_of hog) > 0.5" spinpark.json
        holds 'first(.locks[0].waiters[].stack | select(. != [])) | map(.function)[:2] == ["pass_through", "victim"]' spinpark.json
        holds '.locks[0] | (.holders | map(.wait_ns) | add) == .total_wait_ns' spinpark.json
        holds '(.locks | length) == 1 and any(.sampled.idle[]; .kind == "condition")' spinpark.json
    done

    succeeds "$spinpark" report spinpark.json && printed 'condition +await_news'
    succeeds "$spinpark" report --format=folded spinpark.json && printed '^accounts;.*hog [0-9]+$'
    succeeds "$spinpark" report --format=svg spinpark.json && printed 'sampled [0-9]+ times'
    succeeds "$spinpark" diff spinpark.json spinpark.json
}

test_without_probes_a_running_holder_is_stopped_only_on_request() {
    start "$scenes" contended
    succeeds "$without_probes" "$spinpark" record -p "$pid" --duration=300ms
    said 'stacks are missing.*--stop-running'
    succeeds "$without_probes" "$spinpark" top --once "$pid" && printed 'stacks are missing'
    succeeds "$without_probes" "$spinpark" record -p "$pid" --stop-running --duration=700ms
    holds ".sampled.missed_running == null and ($(blame_of hog) > 0.5)" spinpark.json
}

is_deadlocked() { ! "$spinpark" why "$pid" >/dev/null; }

test_a_deadlock_is_waiting_all_the_time() {
    for launcher in env "$spinpark run --mutex"; do
        # shellcheck disable=SC2086 # with its arguments
        start $launcher "$scenes" deadlock
        await is_deadlocked
        succeeds "$spinpark" record -p "$pid" --delay=50ms --duration=500ms
        holds '.elapsed_ns as $all | [.locks[] | select(.total_wait_ns > $all / 2).symbol] | sort ==
            ["accounts", "ledger"]' spinpark.json
        holds ".locks[] | select(.symbol == \"accounts\").in_progress[0].holder.thread == $pid" spinpark.json
        said '^deadlock:'
    done
    succeeds "$spinpark" top --once "$pid"
    printed 'sampled [0-9]+ time'
    printed 'held by +[0-9]+%  audit'
}

test_a_deadlock_through_a_join_is_shown() {
    for launcher in env "$spinpark record -o whole.json"; do
        # shellcheck disable=SC2086 # with its arguments
        start $launcher "$scenes" join
        await is_deadlocked
        succeeds "$spinpark" record -p "$started" --duration=500ms
        holds '.deadlocks == [[.locks[0].in_progress[0].holder.joins]]' spinpark.json
        said "for accounts, which thread $pid holds while it joins thread [0-9]+"
    done
}

test_a_lock_in_a_library_that_has_just_been_loaded_is_named() {
    "${CC:-cc}" -shared -fPIC "$here/../command/plugin.c" -o plugin.so
    start "$scenes" loading_late "$PWD/plugin.so"
    await sh -c '"$0" record -p "$1" --duration=700ms 2>&1 | grep -q "pthread mutex"' "$spinpark" "$pid"
    holds '.locks[0].symbol == "lock"' spinpark.json
}

test_a_deadlock_on_priority_inheriting_mutexes_is_counted() {
    start "$scenes" relock priority-inheriting
    await is_deadlocked
    succeeds "$spinpark" record -p "$pid" --duration=300ms
    holds '.locks[0].symbol == "accounts"' spinpark.json
}

test_a_main_thread_that_has_exited_is_not_asleep() {
    start "$spinpark" record -o whole.json "$scenes" dead_main
    succeeds "$spinpark" record -p "$started" --delay=300ms --duration=100ms
    holds '.locks[0].in_progress[0].holder.state == "exited"' spinpark.json
}

test_a_stretch_counts_only_its_own_part_of_an_older_wait() {
    start "$spinpark" record -o whole.json "$scenes" relock
    await is_deadlocked
    succeeds "$spinpark" record -p "$started" --duration=100ms
    holds '.locks[0].in_progress[0].earlier_ns >= 200e6' spinpark.json
    jq '.locks[0].in_progress[0] += {wait_ns: 9e9, earlier_ns: 8e9}' spinpark.json >older.json
    succeeds "$spinpark" report older.json && printed '1.00s in all' && printed 'waiting +9.00s'
}

test_pythons_locks_are_told_from_its_idle_waits() {
    [ -x /usr/bin/python3 ] || skip "needs Python"
    cat >turns.py <<'END'
import os, threading, time
lock = threading.Lock()
def take_turns():
    while True:
        with lock:
            time.sleep(0.002)
        time.sleep(0.001)
for _ in range(4):
    threading.Thread(target=take_turns).start()
print(os.getpid(), flush=True)
threading.Event().wait()
END
    start /usr/bin/python3 turns.py
    succeeds "$spinpark" record -p "$pid" --duration=500ms
    holds '[.locks[] | select(.kind == "semaphore")] | length == 1' spinpark.json
    holds 'any(.sampled.idle[]; .kind == "semaphore")' spinpark.json
}

catches_sigterm() { grep -q '^SigBlk:.*[4-7c-f]...$' "/proc/$1/status"; }

test_a_recording_ends_with_an_interrupt_or_with_the_process() {
    start "$scenes" relock
    "$spinpark" record -p "$pid" -o interrupted.json 2>err &
    await catches_sigterm $!
    kill -TERM $!
    wait $! || wrong "it failed"
    is_alive
    holds '.sampled.samples > 0' interrupted.json

    start sh -c 'echo $$; sleep 0.2; exec timeout --foreground 0.5 sleep 9'
    succeeds "$spinpark" record -p "$pid"
    holds '.sampled.samples > 0' spinpark.json
}

test_sampling_disturbs_nothing() {
    start "$scenes" sensitive
    succeeds "$spinpark" record -p "$pid" --duration=300ms
    is_alive
    start "$scenes" busy
    succeeds "$spinpark" record -p "$pid" --duration=300ms
    holds '.deadlocks == []' spinpark.json
    is_alive
}

test_a_running_recording_gives_its_exact_figures() {
    start "$spinpark" record -o whole.json "$scenes" contended sleeping
    succeeds "$spinpark" record -p "$started" --delay=500ms --duration=300ms -o part.json
    is_alive
    holds '.sampled == null and .locks[0].symbol == "accounts" and .locks[0].p50_ns > 0' part.json
    kill -TERM "$started"
    wait "$started" || true
    started=
    holds ".totals.contended > $(jq .totals.contended part.json)" whole.json
    holds ".elapsed_ns > $(jq .elapsed_ns part.json) + 500e6" whole.json
}

test_a_program_outlives_the_duration_of_its_recording() {
    start "$spinpark" record --delay=100ms --duration=300ms "$scenes" contended sleeping
    await grep -qs '"naming_cut_short": false' spinpark.json
    is_alive
    holds '.elapsed_ns >= 300e6 and .locks[0].symbol == "accounts"' spinpark.json
    cp spinpark.json first.json
    kill -TERM "$started"
    wait "$started" || status=$?
    started=
    [ "$status" -eq 143 ] || wrong "status $status"
    cmp first.json spinpark.json || wrong "the end changed the report"

    attempt "$spinpark" record --delay=1h sh -c 'exit 7'
    [ "$status" -eq 7 ] || wrong "status $status"
    said 'ended before its delay'
}

test_bad_requests_are_refused() {
    expect 125 1 "$spinpark" record -p 4194305 && said 'no process'
    expect 125 1 "$spinpark" record -p 4194305 true && said 'takes the place'
    expect 125 1 "$spinpark" record -p 4194305 --replace && said 'runs already'
    for time in 5 soon -1s 0 ' '; do
        expect 125 1 "$spinpark" record --duration="$time" true && said 'takes a time'
    done
    [ ! -e spinpark.json ] || wrong "it saved a report"
}

"test_$1"
