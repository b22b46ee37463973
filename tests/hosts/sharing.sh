#!/bin/sh
# Usage: sharing.sh CASE PROGRAM [THREAD-SANITIZED-PROGRAM]
# The condition variable and the reader-writer lock under other tools. PROGRAM is sharing.c.
program=$(realpath "$2") sanitized=${3:+$(realpath "$3")}
source=$(realpath "$(dirname "$0")/sharing.c")
# shellcheck source=tests/command/harness.sh
. "$(dirname "$0")/../command/harness.sh"
# shellcheck disable=SC3045 # every sh in use has it
ulimit -c 0

check_with() { # COMMAND...
    expect 0 0 "$@" read-and-write wait-and-signal
    attempt "$@" write-under-read-lock
    [ "$status" -eq 9 ] || wrong "the write under a read lock was missed"
    said count_lookup
}

check_with_valgrind() { # TOOL
    command -v valgrind >/dev/null || exit 77
    check_with valgrind -q --vgdb=no --tool="$1" --error-exitcode=9 "$program"
}

helgrind_knows_conditions_and_rwlocks() {
    check_with_valgrind helgrind
}

drd_knows_conditions_and_rwlocks() {
    check_with_valgrind drd
}

# Older runtimes cannot start in an address space as random as newer kernels make it.
thread_sanitizer_knows_conditions_and_rwlocks_in_a_plain_library() {
    export TSAN_OPTIONS='exitcode=9 atexit_sleep_ms=0'
    set -- setarch "$(uname -m)" -R
    "$@" true 2>/dev/null || set --
    [ -n "$sanitized" ] && "$@" "$sanitized" || exit 77
    check_with "$@" "$sanitized"
}

# The last clock runs backwards.
timed_waits_ignore_a_faked_wall_clock() {
    faker=/usr/lib/$(cc -print-multiarch)/faketime/libfaketimeMT.so.1
    [ -f "$faker" ] || exit 77
    for time in +10y -10y '+0 x1000' '+0 i-3600'; do
        expect 0 0 timeout -s KILL 20 env FAKETIME="$time" FAKETIME_DISABLE_SHM=1 \
            LD_PRELOAD="$faker" "$program" time-out
    done
}

leads_to() { # MODULE+OFFSET COMMENT
    attempt addr2line -e "${1%+*}" "${1##*+}"
    printed "sharing.c:$(grep -n "$2" "$source" | cut -d: -f1)( |\$)"
}

a_leaked_lock_of_any_kind_shows_where_it_was_taken() {
    command -v addr2line >/dev/null || exit 77
    for leak in leak-read-lock leak-write-lock leak-after-wait; do
        attempt env SPINPARK_STUCK_AFTER=10ms SPINPARK_STUCK_ACTION=abort "$program" $leak
        said 'is stuck: .*locked twice.* was taken at .* has waited '
        taken=$(sed -n 's/^spinpark: .* was taken at \(.*+0x[0-9a-f]*\); .*/\1/p' err)
        leads_to "$(sed -n 's/^spinpark: .* at \(.*+0x\)/\1/p' err)" "stuck in $leak"
        leads_to "$taken" "taken in $leak"
    done
}

"$1"
