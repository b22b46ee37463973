#!/bin/sh
# Usage: programs.sh CASE COMMAND LIBRARY HOST OUTCOMES STRANGE_LIBC
# The mutex preload in whole programs, under the command and beside other people's tools.
spinpark=$(realpath "$2") library=$(realpath "$3") host=$(realpath "$4") outcomes=$(realpath "$5")
strange_libc=$(realpath "$6") here=$(cd "$(dirname "$0")" && pwd)
unset DEBUGINFOD_URLS
# shellcheck source=tests/command/harness.sh
. "$here/../command/harness.sh"
# shellcheck disable=SC3045 # every sh in use has it
ulimit -c 0

launched() { "$spinpark" run --mutex "$@"; }
counted() { said "^spinpark: counters .* contended=$1 "; }
holds() { [ "$(jq "$1" report.json)" = true ] || wrong "not true of the report: $1"; }
need() { command -v "$1" >/dev/null || exit 77; }
need_file() { [ -f "$1" ] || exit 77; }
system_library() { echo "/usr/lib/$(cc -print-multiarch)/$1"; }

every_call_and_version_has_glibcs_outcome() {
    for threads in '' one-thread; do
        "$outcomes" $threads >plain
        expect 0 0 launched "$outcomes" $threads
        printed 'clocklock: returns 22 '
        diff plain out >err || wrong "the outcomes differ"
    done
}

one_preload_replaces_both_mutexes_and_spinlocks() {
    expect 0 3 launched --set VERBOSE=on "$host" wait sleep-on-spinlock wait-for-checked-mutex
    counted 2
}

the_spinlock_preload_touches_no_mutex() {
    expect 0 3 "$spinpark" run --set VERBOSE=on "$host" wait sleep-on-spinlock wait-by-wall-clock
    counted 1
    need nm
    attempt nm -D --defined-only "${library%/*}/libspinpark-preload.so"
    printed pthread_spin_lock
    ! grep -E 'pthread_(mutex|cond|rwlock)' out || wrong "it defines those"
}

it_stands_down_where_locks_are_elided() {
    for number in 1 0x1; do
        export GLIBC_TUNABLES=glibc.malloc.perturb=0:glibc.elision.enable=$number
        expect 0 4 launched --set VERBOSE=on "$host" contend sleep-on-spinlock
        said 'warning: mutexes are left to libc.* lock elision'
        counted 1
        expect 0 4 env LD_PRELOAD="$library" SPINPARK_VERBOSE=on "$host" contend sleep-on-spinlock
        said 'mutexes are left to libc.* lock elision'
        counted 1
    done
    export GLIBC_TUNABLES=glibc.elision.enable=0
    expect 0 3 launched --set VERBOSE=on "$host" wait
    counted 1
}

it_stands_down_on_a_mutex_that_it_does_not_know() {
    expect 0 1 env LD_PRELOAD="$strange_libc" "$spinpark" run --mutex "$host" wait-unchecked
    said 'warning: mutexes are left to libc.* not one that spinpark knows'
    expect 0 4 env LD_PRELOAD="$library $strange_libc" SPINPARK_VERBOSE=on "$host" wait-unchecked
    said 'mutexes are left to libc.* not one that spinpark knows'
    counted 0
    expect 0 0 env LD_PRELOAD="$library $strange_libc" "$host" wait-unchecked
}

settings_and_counters_cover_mutexes() {
    expect 0 3 launched --set VERBOSE=on "$host" wait wait-by-wall-clock time-out
    said 'counters .* contended=2 spin_wins=0 parks=[1-9].* wakes=[1-9].* timeouts=1'
    attempt launched --set VERBOSE=on --set PARK=never "$host" contend
    said 'counters .* parks=0 '
}

the_stuck_message_names_the_holder_and_both_calls() {
    for steps in lock-twice 'time-out fork lock-twice'; do
        # shellcheck disable=SC2086 # a list of words
        attempt launched --set STUCK_AFTER=5ms --set STUCK_ACTION=abort "$host" $steps
        [ "$status" -eq 134 ] || wrong "it did not abort"
        said 'is stuck: .*; the lock was taken at .*host.*; thread .* at .*host'
        said 'itself \(is it locked twice'
    done
}

the_report_covers_mutexes() {
    need jq
    need_file "${library%/*}/libspinpark-report.so"
    expect 0 0 launched --report=report.json "$host" wait wait wait-for-checked-mutex
    holds '[.locks[] | [.symbol, .contended, .sites[].function]] == [["the_mutex", 2, "victim"]]'
}

record_replaces_mutexes_and_counts_each_wait_once() {
    need jq
    need_file "${library%/*}/libspinpark-observe.so"
    attempt "$spinpark" record --replace -o report.json "$host" wait wait-by-wall-clock \
        wait-for-checked-mutex
    ! grep -q 'built without' err || exit 77
    holds '[.locks[] | [.symbol, .kind, .replaced, .contended]] | sort ==
        [["checked_mutex", "pthread mutex", false, 1], ["the_mutex", "pthread mutex", true, 2]]'
    holds 'all(.locks[]; any(.holders[0].stack[:2][]; .function == "hog"))'
    holds 'all(.locks[]; any(.waiters[].stack[:2][]; .function == "victim"))'
}

it_works_beside_jemalloc() {
    jemalloc=$(system_library libjemalloc.so.2)
    need_file "$jemalloc"
    for libraries in "$jemalloc $library" "$library $jemalloc"; do
        expect 0 3 env LD_PRELOAD="$libraries" MALLOC_CONF=narenas:1,tcache:false \
            SPINPARK_VERBOSE=on "$host" contend fork contend wait
        counted '[1-9][0-9]*'
    done
}

# Nothing wakes a thread that locks twice, so it aborts only if its timed sleeps end when they should.
libfaketime_changes_nothing() {
    faker=$(system_library faketime/libfaketimeMT.so.1)
    need_file "$faker"
    for time in +10y -10y; do
        for libraries in "$faker $library" "$library $faker"; do
            attempt timeout -s KILL 20 env FAKETIME=$time FAKETIME_DISABLE_SHM=1 \
                LD_PRELOAD="$libraries" SPINPARK_STUCK_AFTER=50ms SPINPARK_STUCK_ACTION=abort \
                "$host" lock-twice
            [ "$status" -eq 134 ] || wrong "it did not abort"
            said 'is stuck'
        done
    done
}

check_with() { # TOOL
    need valgrind
    set -- valgrind -q --vgdb=no --tool="$1" --error-exitcode=9 "$host"
    expect 0 0 launched "$@" contend
    attempt launched "$@" race
    [ "$status" -eq 9 ] || wrong "the planted race was missed"
    said take_turns
}

helgrind_finds_only_real_races() {
    check_with helgrind
}

drd_finds_only_real_races() {
    check_with drd
}

# The sanitizers cannot cope with every layout of memory that a kernel may choose.
build_with() { # SANITIZER
    cc -fsanitize="$1" -g -D_GNU_SOURCE -DSUBJECT_PRELOADED -I"$here/../support" \
        -I"$here/../../include" -o checked "$here/host.c" -pthread -ldl 2>/dev/null || exit 77
    setarch -R ./checked || exit 77
}

thread_sanitizer_finds_only_real_races() {
    build_with thread
    expect 0 0 launched setarch -R ./checked contend
    attempt launched setarch -R ./checked race
    said 'data race'
    said take_turns
}

a_program_under_address_sanitizer_has_its_mutexes_replaced() {
    export ASAN_OPTIONS=detect_leaks=0
    build_with address
    expect 0 3 setarch -R "$spinpark" run --mutex --set VERBOSE=on ./checked wait contend
    counted '[1-9][0-9]*'
}

"$1"
