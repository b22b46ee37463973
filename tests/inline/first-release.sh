#!/bin/sh
# usage: first-release.sh LIBRARY PRELOAD
#
# Processes of the first release, built from git, share locks in a file with today's.
# shellcheck source=tests/install/common.sh
. "$(dirname "$0")/../install/common.sh"
need cc git

library=$(realpath "$1") preload=$(realpath "$2")
old=$(first_release "$library")
TURNS=50000
cd "$scratch"

compile() {
    program=$1 && shift
    run cc -O2 -D_GNU_SOURCE -pthread -I"$root/tests/support" "$here/sharer.c" -o "$program" "$@"
}

# Programs built against the first release, which run on whichever library they are given.
compile linked -I"$old/include" -L"$old/lib" -lspinpark
compile plain -I"$old/include" -DSUBJECT_PRELOADED -ldl
compile inlined -I"$root/include" -DSPINPARK_INLINE "$library"

old_linked() { LD_LIBRARY_PATH=$old/lib timeout 100 ./linked "$@"; }
new_linked() { LD_LIBRARY_PATH=$(dirname "$library") timeout 100 ./linked "$@"; }
new_inlined() { LD_LIBRARY_PATH=$(dirname "$library") timeout 100 ./inlined "$@"; }
old_preloaded() { LD_PRELOAD=$old/lib/libspinpark-preload.so timeout 100 ./plain "$@"; }
new_preloaded() { LD_PRELOAD=$preload timeout 100 ./plain "$@"; }

# The first creates the lock. Then all count at once, and each must find the lock idle afterwards.
share() {
    "$1" file create
    running=''
    for sharer; do
        "$sharer" file add $TURNS >>parks &
        running="$running $!"
    done
    for process in $running; do
        wait "$process" || fail "one of these failed or hung: $*"
    done
    for sharer; do
        [ "$("$sharer" file total)" = $((2 * TURNS * $#)) ] || fail "$sharer finds counts lost: $*"
    done
}

share old_linked new_linked new_inlined old_linked
share new_inlined old_linked old_linked new_inlined
share old_preloaded new_preloaded new_preloaded old_preloaded

# While every release is atomic, neither version needs its safety timeout.
export SPINPARK_MEMBARRIER=off SPINPARK_RESCUE_AFTER=never
share old_linked new_linked new_linked old_linked
grep -q '^[1-9]' parks || fail "nobody ever parked"
