#!/bin/sh
# Recording harms no program, and no program loses the recording. The arguments are those of recording.sh.
# shellcheck disable=SC2016 # jq and the started shell expand these
# shellcheck source=tests/command/recording.sh
. "$(dirname "$0")/recording.sh"
hard=$programs/hard_scenes hazards=$programs/hazards

test_a_stack_may_hold_anything() {
    for how in -- --replace; do
        record 0 $how "$hazards" rubbish
        holds '.totals.timeouts == 2000'
    done
}

test_a_stack_leads_out_of_a_signal_handler() {
    [ "$(uname -m)" = x86_64 ] || exit 77
    record 0 "$hazards" handler
    holds 'any(.locks[0].waiters[0].stack[]; .function == "wait_in_handler")'
}

test_a_waiter_may_hold_the_loaders_lock() {
    record 0 "$hazards" loader
    blames hog_loader
}

test_each_version_of_a_condition_reaches_its_own_functions() {
    cc -shared -fPIC -nostdlib -o unversioned.so "$here/conditions.c" || exit 77
    cc -shared -fPIC -pthread -o current.so "$here/conditions.c"
    for how in -- --replace; do
        record 0 $how "$hard" plugin ./unversioned.so plugin ./current.so
    done
}

test_a_program_survives_its_own_seccomp_filter_and_is_still_recorded() {
    attempt "$hazards" confine
    [ "$status" -eq 0 ] || exit 77
    record 0 "$hazards" confine
    holds '.totals.timeouts == 3001'
    record 0 --replace "$hazards" confine
    holds '.totals.timeouts > 2000'
    record 0 "$hazards" tightly
    record 0 --replace "$hazards" tightly
}

test_a_limit_on_files_is_named() {
    expect 125 1 sh -c 'ulimit -f 1000 && exec "$0" record true' "$spinpark"
    said 'ulimit -f'
    attempt sh -c 'ulimit -S -f 1000 && exec "$0" record sh -c "ulimit -f"' "$spinpark"
    printed '^1000$'
    holds '.processes.followed == 1'
}

test_new_user_and_network_namespaces_are_followed() {
    unshare -Urn true || exit 77
    record 0 unshare -Urn "$hard" mutex
    blames hog_mutex
}

has_waits() { [ "$(jq .totals.contended own.json 2>/dev/null)" = "$1" ]; }

test_run_reports_on_every_process_however_it_ends() {
    expect 0 0 "$spinpark" run --report=own.json sh -c '"$0" fork spinlock' "$scenes"
    await has_waits 4
    rm own.json
    attempt "$spinpark" run --report=own.json "$scenes" spinlock fork spinlock exec spinlock
    await has_waits 9
    rm own.json
    attempt "$spinpark" run --report=own.json "$scenes" spinlock kill
    await has_waits 1
}

"test_$1"
