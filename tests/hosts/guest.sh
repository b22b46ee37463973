#!/bin/sh
# Usage: guest.sh CASE HOST LINKED_HOST STATIC_HOST PRELOAD
# The library in whole programs: their descriptors, their children, and the tools that they run under.
host=$(realpath "$2") linked=$(realpath "$3") static=$(realpath "$4") preload=$(realpath "$5")
sources=$(realpath "$(dirname "$0")/../..")
# shellcheck source=tests/command/harness.sh
. "$(dirname "$0")/../command/harness.sh"
# shellcheck disable=SC3045 # every sh in use has it
ulimit -c 0

preloaded() { env LD_PRELOAD="$preload" "$@"; }
aborting() { preloaded SPINPARK_STUCK_AFTER=5ms SPINPARK_STUCK_ACTION=abort "$@"; }
data_is_intact() { [ ! -s data ] || wrong "the data file has: $(cat data)"; }

an_assembly_file_bears_the_forced_include() {
    echo .text >empty.S
    expect 0 0 cc -include "$sources/include/spinpark_pthread.h" -c empty.S
}

messages_go_to_the_original_stderr() {
    for steps in close-stderr 'close-stderr open-data' cover-descriptors; do
        # shellcheck disable=SC2086 # a list of words
        set -- "$host" $steps
        expect 0 3 preloaded SPINPARK_VERBOSE=on "$@"
        said '^spinpark: counters '
        data_is_intact
        attempt aborting "$@" get-stuck
        said 'is stuck'
        data_is_intact
    done
}

messages_go_nowhere_once_the_original_stderr_is_gone() {
    for last in cover-descriptors fork; do
        attempt aborting SPINPARK_VERBOSE=on "$host" close-stderr open-data $last get-stuck
        [ "$status" -eq 134 ] || wrong "it did not abort"
        data_is_intact
    done
    preloaded SPINPARK_VERBOSE=on SPINPARK_STUCK_AFTER=5ms "$host" open-data contend 2>&-
    data_is_intact
}

what_a_call_asks_for_goes_to_the_present_stderr() {
    attempt aborting "$host" close-stderr open-data set-by-call get-stuck
    grep -q 'is stuck' data || wrong "the new stderr lacks the message"
}

no_descriptor_is_opened_by_default_or_left_to_a_child() {
    plain=$("$host" count-descriptors)
    attempt preloaded "$host" contend count-descriptors
    printed "^$plain\$"
    attempt preloaded SPINPARK_VERBOSE=on "$host" fork count-descriptors
    printed "^$plain\$"
    attempt preloaded SPINPARK_VERBOSE=on env -u LD_PRELOAD "$host" count-descriptors
    printed "^$plain\$"
}

a_daemon_does_not_hold_its_starters_pipe_open() {
    mkfifo end
    output=$(preloaded SPINPARK_VERBOSE=on "$host" daemonise 2>&1)
    # The pipe has ended, and the daemon is still there to be told.
    expect 0 0 timeout 20 sh -c ': >end'
    [ -n "$output" ]
}

# shellcheck disable=SC2016 # for the inner shell
only_children_that_waited_speak() {
    attempt preloaded SPINPARK_VERBOSE=on sh -c 'echo "[$("$0" 2>&1; "$0" fork 2>&1)]"' "$host"
    printed '^\[\]$'
    said '^spinpark: settings '
    attempt preloaded SPINPARK_VERBOSE=on sh -c 'echo "$("$0" contend 2>&1)"' "$host"
    printed '^spinpark: settings '
    printed '^spinpark: counters .* contended=[1-9]'
    expect 0 3 preloaded SPINPARK_VERBOSE=on "$host" fork
    expect 0 4 preloaded SPINPARK_VERBOSE=on "$host" fork contend
    # A parent without the library has said nothing on its child's behalf.
    expect 0 3 env SPINPARK_VERBOSE=on sh -c 'LD_PRELOAD=$1 "$0"; true' "$host" "$preload"
}

# Nothing wakes a thread that locks twice, so it aborts only if its timed sleeps end when they should.
libfaketime_changes_nothing() {
    faker=/usr/lib/$(cc -print-multiarch)/faketime/libfaketimeMT.so.1
    [ -f "$faker" ] || exit 77
    for time in +0 +10y -10y; do
        for libraries in "$faker $preload" "$preload $faker"; do
            attempt timeout -s KILL 20 env FAKETIME=$time FAKETIME_DISABLE_SHM=1 \
                LD_PRELOAD="$libraries" SPINPARK_STUCK_AFTER=50ms SPINPARK_STUCK_ACTION=abort \
                "$host" get-stuck
            [ "$status" -eq 134 ] || wrong "it did not abort"
        done
    done
}

check_with() { # TOOL
    command -v valgrind >/dev/null || exit 77
    set -- valgrind -q --vgdb=no --tool="$1" --error-exitcode=9
    expect 0 0 preloaded "$@" "$host" contend share-objects contend
    expect 0 0 "$@" "$linked" contend share-objects contend
    expect 0 0 "$@" "$static" contend share-objects contend
    attempt preloaded SPINPARK_STUCK_AFTER=5ms "$@" "$host" contend
    [ "$status" -eq 0 ] || wrong "a false race, with the holders noted"

    for program in "$host" "$static"; do
        attempt preloaded "$@" "$program" race
        [ "$status" -eq 9 ] || wrong "the planted race was missed"
        said take_turns
    done
}

helgrind_finds_only_real_races() {
    check_with helgrind
}

drd_finds_only_real_races() {
    check_with drd
}

"$1"
