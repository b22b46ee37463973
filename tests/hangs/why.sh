#!/bin/sh
# usage: why.sh CASE COMMAND SCENES
# shellcheck disable=SC2016 # jq's variables
# shellcheck source=tests/hangs/common.sh
. "$(dirname "$0")/common.sh"

shows() { # FILTER
    attempt "$spinpark" why --format=json "$pid"
    jq -e "$1" out >/dev/null 2>&1
}

status_of() { case $1 in deadlock | abandoned) echo 1 ;; *) echo 0 ;; esac }

# alive VERDICT [FILTER]: waits until the threads have got that far. Leaves the text in "out".
alive() {
    await shows ".verdict == \"$1\" and (${2:-true})"
    expect "$(status_of "$1")" 0 "$spinpark" why "$pid"
}

# Ends the scene with the kernel's core file where that comes here, and otherwise with gdb's.
dump() {
    rm -f core core.*
    if [ "$(cat /proc/sys/kernel/core_pattern)" = core ] && prlimit --pid "$pid" --core=unlimited; then
        kill -ABRT "$pid"
        await sh -c "! grep -qs '^State:.[^Z]' /proc/$pid/task/*/status"
    else
        gcore "$pid" >/dev/null 2>&1 || skip "needs gcore, or a core_pattern of core"
    fi
    [ -f core ] || mv core.* core
}

# dead VERDICT [FILTER]
dead() {
    expect "$(status_of "$1")" 0 "$spinpark" why --format=json core
    holds ".verdict == \"$1\" and (${2:-true})"
    expect "$(status_of "$1")" 0 "$spinpark" why core
}

both() { alive "$@" && dump && dead "$@"; }

cycle_of() { echo "([.locks[] | .symbol // .kind] | sort) == (\"$*\" | split(\" \"))"; }

idlers='([.threads[].waits_for] | sort) == ["condition", "condition", "futex", "semaphore", "thread"]'

# ---- Verdicts ----

test_a_deadlock_is_explained() {
    line=$(grep -n 'the line of the audit' "$here/scenes.c" | cut -d: -f1)
    for program in "$scenes" "${scenes}_unoptimised"; do
        start "$program" deadlock
        alive deadlock
        head -n 1 out | grep -q '^Deadlock: 2 threads' || wrong "the verdict is not first"
        printed "thread $pid \"scenes.*\" is waiting for ledger, held by thread [0-9]+ \"audit"
        printed "is waiting for accounts, held by thread $pid "
        printed "^    audit  scenes.c:$line$"
        printed "^    main  scenes.c:"
        ! grep -q "$(printf '\033')" out || wrong "a thread's name reached the terminal"
        dump
        dead deadlock "$(cycle_of accounts ledger)"
        printed "^    audit  scenes.c:$line$"
    done
}

test_every_kind_of_mutex_is_followed() {
    for kind in recursive error-checking adaptive robust priority-inheriting process-shared; do
        start "$scenes" deadlock $kind
        both deadlock "[.locks[].variety] == [\"$kind\", \"$kind\"]"
    done
}

test_cycles_run_through_other_waits() {
    start "$scenes" relock && both deadlock "$(cycle_of accounts)"
    start "$scenes" join && both deadlock "$(cycle_of accounts thread)"
    start "$scenes" writer && both deadlock "$(cycle_of accounts table)"
    start "$scenes" writer two && both deadlock "$(cycle_of accounts table)"
    start "$scenes" retake && both deadlock "$(cycle_of accounts ledger)"
    start "$scenes" stream && both deadlock 'any(.locks[]; .kind == "stdio lock")'
    start "$scenes" ticking && alive deadlock
    start "$scenes" ticking alone && alive deadlock
    start "$scenes" ticking on-other-stack && alive deadlock
    start "$scenes" ticking busily && alive deadlock
    start "$scenes" ticking busily-alone && alive deadlock
}

test_a_waiter_that_has_just_won_does_not_wait_for_itself() {
    start "$spinpark" run --mutex "$scenes" winning
    dump
    dead running
    start "$spinpark" run --mutex --set PARK=sleep "$scenes" relock && both deadlock
}

test_a_priority_inheriting_mutex_can_wait_for_itself() {
    start "$scenes" relock priority-inheriting && both deadlock "$(cycle_of accounts)"
}

test_a_lock_is_named_as_a_member() {
    start "$scenes" member
    both deadlock '.locks[0].name == "bank.branches[1][2].lock"'
    printed 'waiting for bank.branches\[1\]\[2\].lock, held by'
}

test_locks_are_followed_under_the_preloads() {
    for scene in 'deadlock recursive' writer 'writer two' retake; do
        # shellcheck disable=SC2086 # with its argument
        start "$spinpark" run --mutex "$scenes" $scene
        await shows '.verdict == "deadlock"'
    done
    start "$spinpark" run --mutex "$scenes" upgrade
    alive unknown '.locks[0] | .symbol == "table" and .readers == 1'
    start "$spinpark" run --mutex "$scenes" idle
    alive none "$idlers"
    start "$spinpark" record "$scenes" writer
    await shows '.verdict == "deadlock"'
    expect 0 0 "$spinpark" why "$started"
    printed "^note: its child .*spinpark why $pid"
}

test_a_stripped_or_deleted_program_is_explained() {
    strip -o stripped "$scenes"
    start env LD_LIBRARY_PATH="$(dirname "$scenes")/../../lib" ./stripped deadlock
    rm stripped
    alive deadlock
    printed 'waiting for the pthread mutex at stripped\+0x'
    dump
    dead deadlock
    printed 'note: .*/stripped is gone'
}

test_a_core_is_read_without_a_library_that_is_gone() {
    for library in libc.so.6 libstdc++.so.6; do
        cp "$("${CC:-cc}" -print-file-name=$library)" gone.so 2>/dev/null || skip "needs $library"
        start env LD_PRELOAD="$PWD/gone.so" "$scenes" initialising
        alive deadlock
        dump
        rm gone.so
        expect 1 0 timeout 20 "$spinpark" why core
        printed 'note: .*/gone.so is gone'
    done
}

test_a_core_that_lacks_a_mutex_says_so() {
    for kind in process-shared robust priority-inheriting; do
        start "$scenes" in_file $kind
        alive blocked
        dump
        dead unknown '.locks[0].holder_state == "not dumped" and .locks[0].holder == null'
        printed coredump_filter
    done
}

test_a_holder_that_has_written_only_a_part_is_blocked() {
    start "$scenes" writing
    both blocked '.threads[0].call == "write"'
}

test_spinparks_own_and_replaced_locks_are_followed() {
    start "$spinpark" run --mutex "$scenes" deadlock && both deadlock "$(cycle_of accounts ledger)"
    start "$spinpark" run "$scenes" spinning && both unknown "$(cycle_of spin)"
    start "$scenes" natives && both unknown "$(cycle_of native other_native)"
    for side in '' writing; do
        start "$scenes" native_writer $side
        alive unknown '.locks[0].kind == "spinpark rwlock"'
    done
    for way in kernel sleep never; do
        start env SPINPARK_STUCK_AFTER=1h SPINPARK_PARK=$way "$scenes" natives
        alive deadlock "$(cycle_of native other_native)"
    done
}

test_an_abandoned_lock_is_found() {
    for scene in dead_thread 'dead_thread priority-inheriting' 'retake leak' dead_main forked; do
        # shellcheck disable=SC2086 # with its argument
        start "$scenes" $scene
        both abandoned 'any(.locks[]; .symbol == "accounts" and .holder > 0)'
        printed '^Abandoned: .* accounts'
    done
}

test_a_lock_that_was_held_across_a_fork_is_not_abandoned() {
    start "$scenes" daemonised
    both unknown '.locks[0].holder_state == "before fork"'
    start "$scenes" daemonised joining-for-a-time
    both unknown '.locks[0].holder_state == "before fork"'
}

test_shared_locks_lead_into_other_processes() {
    start "$scenes" processes
    alive deadlock '[.threads[].pid] | unique | length == 2'
    printed 'held by thread [0-9]+ "scenes" of process [0-9]+'
    dump
    dead unknown '.locks[0].holder_state == "out of sight"'
    start "$scenes" dead_process
    alive abandoned
}

test_a_lock_that_its_holder_can_map_again_is_not_abandoned() {
    start "$scenes" unmapped file
    alive unknown '.locks[0].holder_state == "out of sight"'
    start "$scenes" unmapped
    alive abandoned
}

test_a_container_is_looked_into() {
    unshare --user --map-root-user --pid --fork true 2>/dev/null || skip "needs namespaces"
    for scene in deadlock processes; do
        start unshare --user --map-root-user --pid --kill-child "$scenes" $scene
        pid=$(tr -d ' ' <"/proc/$started/task/$started/children")
        alive deadlock 'any(.threads[]; .inner_id == 1 and .id > 1)'
    done
}

test_a_blocked_holder_is_shown_with_its_call() {
    mkfifo queue
    for program in "$scenes" "${scenes}_unoptimised"; do
        start "$program" reading queue
        alive blocked '.findings[0].held_up == 2 and .threads[0].call == "read"'
        printed "^Blocked: thread $pid .* holds up 2 threads, and is blocked in read on $work/queue"
        printed '^    reading  scenes.c:'
        printed '^    main  scenes.c:'
    done
    dump
    dead blocked '.threads[0].call == "read"'
    start "$scenes" accepting
    alive blocked '.threads[0].file // "" | startswith("tcp socket 127.0.0.1:")'
}

test_a_running_holder_is_shown_with_its_stack() {
    # With fixed addresses, the main thread's stack is at the very top of memory.
    if setarch -R true 2>/dev/null; then set -- setarch -R; fi
    start "$@" "$scenes" computing
    in_loop='.findings[0].held_up == 2 and .stacks[.threads[0].stack][0].function == "computing"'
    alive running "$in_loop"
    expect 0 0 "$without_probes" "$spinpark" why "$pid"
    printed '^Running' && printed 'stacks are missing.*--stop-running'
    attempt "$without_probes" "$spinpark" why --stop-running --format=json "$pid"
    holds "$in_loop"
    dump
    dead running "$in_loop"
}

test_a_cycle_with_a_timeout_is_no_deadlock() {
    start "$scenes" timeout && both blocked '.findings[0].cycle'
    start "$spinpark" run --mutex "$scenes" timeout && alive blocked '.findings[0].cycle'
}

test_a_holder_that_is_not_recorded_is_not_guessed() {
    start "$scenes" upgrade
    both unknown '.locks[0] | .symbol == "table" and .holder == null and .readers == 1'
    printed 'readers are not recorded'
    start "$scenes" spinning
    both unknown '.locks[0] | .symbol == "spin" and .holder == null'
    start "$scenes" once
    both unknown '.locks[0] | .symbol == "set_up" and .holder == null'
}

test_idle_threads_wait_for_no_lock() {
    start "$scenes" idle
    both none "$idlers"
    printed '^Nobody waits for a lock'
    printed '^jobs: semaphore'
}

test_a_thousand_waiters_take_a_few_lines() {
    start "$scenes" crowd
    alive deadlock '.findings[0].held_up == 1002'
    printed '^1000 threads'
    [ "$(wc -l <out)" -lt 30 ] || wrong "too many lines"
}

test_a_healthy_program_raises_no_alarm() {
    for launcher in env "$spinpark run --mutex"; do
        # shellcheck disable=SC2086 # with its arguments
        start $launcher "$scenes" busy
        for _ in $(seq "${RUNS:-10}"); do expect 0 0 "$spinpark" why "$pid"; done
    done
    start "$scenes" handing_over
    expect 0 0 "$spinpark" why "$pid"
}

# ---- Doing no harm ----

is_untraced_and() { # STATE
    ! grep -h '^TracerPid' "/proc/$pid"/task/*/status | grep -qv '	0$' &&
        ! grep -h '^State' "/proc/$pid"/task/*/status | grep -qv "	[$1]"
}

test_no_signal_is_lost_and_no_call_fails() {
    start "$scenes" sensitive
    for _ in $(seq 40); do
        expect 0 0 "$spinpark" why "$pid"
        expect 0 0 "$without_probes" "$spinpark" why --stop-running "$pid"
    done
    is_untraced_and RSD || wrong "the program has changed"
}

test_a_sandbox_sees_no_new_system_call() {
    start "${scenes}_unoptimised" confined
    for _ in 1 2 3; do expect 0 0 "$spinpark" why "$pid"; done
    await is_untraced_and S
    [ -e "/proc/$pid/exe" ] || wrong "the program has ended"
}

test_no_write_is_cut_short() {
    for launcher in env "$without_probes"; do
        for through in '' socket random; do
            start "$scenes" streaming $through
            for _ in $(seq 8); do expect 0 0 "$launcher" "$spinpark" why "$pid"; done
            attempt "$launcher" "$spinpark" record -p "$pid" --duration=300ms
            grep -qs '^State:.[RSDt]' "/proc/$pid/status" || wrong "the program has ended"
        done
    done
}

test_the_program_survives_when_the_command_is_killed() {
    start "$scenes" sensitive signals
    for launcher in env "$without_probes"; do
        for delay in $(seq 10 2 99); do
            timeout -s KILL "0.00$delay" "$launcher" "$spinpark" why --stop-running "$pid" || true
        done
    done >/dev/null 2>&1
    await is_untraced_and RS
}

test_a_stopped_program_stays_stopped() {
    start "${scenes}_unoptimised" deadlock
    alive deadlock
    kill -STOP "$pid"
    await is_untraced_and T
    alive deadlock 'all(.threads[]; .state == "stopped")'
    await is_untraced_and T
    kill -CONT "$pid"
    await is_untraced_and S
}

# ---- Refusals ----

test_a_refusal_names_the_cause_and_the_cure() {
    expect 125 1 "$spinpark" why 4194305 && said 'no process 4194305'
    expect 125 1 "$spinpark" why && said 'a process id or a core file'
    expect 125 1 "$spinpark" why --format=xml 4194305 && said 'text or json'
    if [ "$(id -u)" = 0 ] && cp "$spinpark" . && chmod 755 . spinpark; then
        start "$scenes" idle
        expect 125 1 setpriv --reuid=65534 ./spinpark why "$pid" && said 'another user.*sudo'
        start setpriv --reuid=65534 --regid=65534 --clear-groups sh -c 'echo $$; exec sleep 1000'
        expect 125 1 setpriv --reuid=65534 --regid=1 --clear-groups ./spinpark why "$pid"
        said 'another group'
    fi
    command -v strace >/dev/null || return 0
    start strace -o /dev/null "$scenes" idle
    expect 125 1 "$spinpark" why "$pid" && said 'strace .* is attached'
}

test_a_damaged_core_file_is_refused_or_read_safely() {
    start "$scenes" deadlock
    alive deadlock
    dump
    : >empty && mkfifo pipe
    expect 125 1 "$spinpark" why empty && said 'not a core file'
    expect 125 1 "$spinpark" why pipe && said 'not a regular file'
    expect 125 1 "$spinpark" why missing && said 'No such file'
    expect 125 1 "$spinpark" why "$scenes" && said 'not a core file'
    for size in 10 100 3000 100000; do
        head -c $size core >partial
        expect 125 1 "$spinpark" why partial && said 'cut short'
    done

    # The headers and the notes come first.
    for offset in $(seq 16 "${STRIDE:-131}" 6000); do
        dd if=core of=saved bs=1 skip="$offset" count=3 2>/dev/null
        printf '\377\177\377' | dd of=core bs=1 seek="$offset" conv=notrunc 2>/dev/null
        attempt "$spinpark" why core
        case $status in 0 | 1 | 125) ;; *) wrong "status $status, damaged at $offset" ;; esac
        dd if=saved of=core bs=1 seek="$offset" conv=notrunc 2>/dev/null
    done
}

"test_$1"
