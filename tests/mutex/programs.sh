#!/bin/sh
# Usage: programs.sh CASE COMMAND LIBRARY HOST OUTCOMES STRANGE_LIBC SEQUENCES NO_NEW_CODE
# The mutex preload in whole programs, under the command and beside other people's tools.
spinpark=$(realpath "$2") library=$(realpath "$3") host=$(realpath "$4") outcomes=$(realpath "$5")
strange_libc=$(realpath "$6") sequences=$(realpath "$7") no_new_code=$(realpath "$8")
here=$(cd "$(dirname "$0")" && pwd)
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

random_sequences_of_calls_have_glibcs_outcomes() {
    for seed in 1 2 3 4; do
        "$sequences" $seed >plain
        expect 0 0 launched "$sequences" $seed
        printed '^4000 '
        diff plain out >err || wrong "the outcomes differ"
    done
}

only_the_kinds_that_are_asked_for_are_replaced() {
    set -- wait wait-for-checked-mutex wait-for-signal wait-for-reader
    expect 0 3 launched --set VERBOSE=on "$host" "$@" sleep-on-spinlock
    counted 5
    for row in none:0 mutex:2 condition:1 rwlock:1; do
        expect 0 3 launched --set VERBOSE=on --set REPLACE="${row%:*}" "$host" "$@"
        counted "${row#*:}"
    done
}

libcs_symbols_are_redirected_only_for_replaced_kinds() {
    for row in all:2 condition:1 rwlock:1 mutex,spinlock:0; do
        expect 0 0 launched --set REPLACE="${row%:*}" "$host" print-libcs-functions
        [ "$(grep -c libspinpark-mutex out)" = "${row#*:}" ] || wrong "not ${row#*:} are redirected"
    done
}

it_works_where_no_memory_may_become_executable() {
    "$no_new_code" executable true || exit 77
    expect 0 3 launched "$no_new_code" executable env SPINPARK_VERBOSE=on "$host" wait-for-signal
    counted 1
}

conditions_are_left_to_libc_if_its_symbols_cannot_be_written() {
    "$no_new_code" writable true || exit 77
    expect 0 5 launched "$no_new_code" writable env SPINPARK_VERBOSE=on "$host" wait-for-signal \
        wait-for-reader
    said 'conditions are left to libc: .* cannot be written'
    said 'counts of readers are left to libc'
    counted 1
}

conditions_are_left_to_libc_once_the_program_loads_another() {
    printf '%s\n' '#define _GNU_SOURCE' '#include <dlfcn.h>' \
        'WHEN void load(void) { dlmopen(LM_ID_NEWLM, "libm.so.6", RTLD_NOW); }' >loader.c
    cc -shared -fPIC -o never.so -DWHEN= loader.c -ldl || exit 77
    expect 0 3 env LD_PRELOAD="$library ./never.so" SPINPARK_VERBOSE=on "$host" wait-for-signal
    counted 1
    cc -shared -fPIC -o loader.so -DWHEN='__attribute__((constructor))' loader.c -ldl
    for order in "$library ./loader.so" "./loader.so $library"; do
        expect 0 4 env LD_PRELOAD="$order" SPINPARK_VERBOSE=on "$host" wait-for-signal
        said 'conditions.* are left to libc: .* dlmopen'
        counted 0
    done
}

# shellcheck disable=SC2016 # the loader expands it
dlmopen_still_looks_where_its_caller_would() {
    mkdir own && echo 'int found;' >found.c
    printf '%s\n' '#define _GNU_SOURCE' '#include <dlfcn.h>' 'int main(void) {' \
        'void *(*load)(long, const char *, int) = dlsym(RTLD_DEFAULT, "dlmopen");' \
        'return !load(-1, "found.so", RTLD_NOW) || !load(-1, "$ORIGIN/own/found.so", RTLD_NOW); }' \
        >loader.c
    cc -shared -fPIC -o own/found.so found.c && cc -o loader loader.c -ldl -Wl,-rpath,"$PWD/own" ||
        exit 77
    expect 0 0 launched ./loader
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
        expect 0 6 env LD_PRELOAD="$library" SPINPARK_VERBOSE=on "$host" contend sleep-on-spinlock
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
    attempt launched --set VERBOSE=on --set PARK=never --set REPLACE=mutex "$host" contend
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

the_stuck_message_covers_locks_that_sleep_in_glibc() {
    for row in upgrade:unknown 'wait-for-ended-thread:died without.* taken at' \
        time-out-much-later:itself lock-shared-twice:itself wait-for-other-process:unknown \
        'signal-and-keep-mutex:died without'; do
        attempt launched --set STUCK_AFTER=20ms --set STUCK_ACTION=abort "$host" "${row%:*}"
        [ "$status" -eq 134 ] || wrong "it did not abort"
        said "is stuck: the holder is .*${row#*:}"
    done
}

a_recorded_program_survives_giving_up_the_clock() {
    confined=$(dirname "$host")/mutex_confined
    "$spinpark" record -o probe.json true 2>/dev/null && [ -x "$confined" ] || exit 77
    for case in a_thread_survives_giving_up_the_clock a_thread_survives_strict_mode; do
        "$confined" $case || exit 77
        attempt "$spinpark" record "$confined" $case
        [ "$status" = 0 ] || wrong "status $status"
    done
}

a_program_that_confines_itself_is_reported_on_until_then() {
    need jq
    need_file "${library%/*}/libspinpark-report.so"
    "$host" forbid-files || exit 77
    expect 0 4 launched --report=report.json --set VERBOSE=on "$host" wait forbid-files contend wait-unchecked
    said 'left to libc: the program installs a seccomp filter'
    holds '[.locks[] | [.symbol, .contended]] == [["the_mutex", 1]]'
}

the_report_covers_every_replaced_lock() {
    need jq
    need_file "${library%/*}/libspinpark-report.so"
    expect 0 0 launched --report=report.json "$host" wait wait wait-for-checked-mutex \
        wait-for-reader
    holds '[.locks[] | [.symbol, .contended, .sites[].function]] | sort ==
        [["checked_mutex", 1, "victim"], ["the_mutex", 2, "victim"],
         ["the_rwlock", 1, "write_then_lock"]]'
}

record_replaces_mutexes_and_counts_each_wait_once() {
    need jq
    need_file "${library%/*}/libspinpark-observe.so"
    attempt "$spinpark" record --replace -o report.json "$host" wait wait-by-wall-clock \
        wait-for-checked-mutex
    ! grep -q 'built without' err || exit 77
    holds '[.locks[] | [.symbol, .kind, .replaced, .contended]] | sort ==
        [["checked_mutex", "pthread mutex", true, 1], ["the_mutex", "pthread mutex", true, 2]]'
    holds 'all(.locks[]; any(.holders[0].stack[:2][]; .function == "hog"))'
    holds 'all(.locks[]; any(.waiters[].stack[:2][]; .function == "victim"))'
}

record_replaces_conditions_and_reader_writer_locks() {
    need jq
    need_file "${library%/*}/libspinpark-observe.so"
    attempt "$spinpark" record --replace -o report.json "$host" wait-for-reader wait-for-signal \
        print-libcs-functions
    ! grep -q 'built without' err || exit 77
    [ "$(grep -c libspinpark-mutex out)" = 2 ] || wrong "it stood down for the recorder"
    holds '[.locks[] | select(.symbol == "the_rwlock") | [.replaced, .contended]] == [[true, 1]]'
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
    for libraries in "$faker $library" "$library $faker"; do
        attempt env FAKETIME=+1y FAKETIME_DISABLE_SHM=1 LD_PRELOAD="$libraries" \
            SPINPARK_VERBOSE=on "$host" wait-for-signal
        [ "$status" -eq 0 ] || wrong "status $status"
        said 'conditions are left to libc: another library wraps'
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
