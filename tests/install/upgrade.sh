#!/bin/sh
# usage: upgrade.sh CASE COMMIT LIBRARY
#
# Shared locks that the release at COMMIT left in a file work with today's LIBRARY, and with the
# preload beside it. They also exclude between that release's processes and today's.
. "$(dirname "$0")/common.sh"
need cc git meson flock

commit=$2
today=$(cd "$(dirname "$3")" && pwd)
release=$today/../releases/$commit
old=$release/build/lib
unset LD_LIBRARY_PATH
cd "$scratch"

build_release() {
    [ ! -f "$release/built" ] || return 0
    git -C "$root" cat-file -e "$commit^{commit}" 2>/dev/null || skip "needs commit $commit"
    git -C "$root" archive --prefix source/ "$commit" | tar -x --no-same-owner -C "$release"
    run meson setup "$release/build" "$release/source" -Dtests=false -Dreport=disabled
    run meson compile -C "$release/build" spinpark:shared_library spinpark-preload
    : >"$release/built"
}

# No search path is built in, so each run chooses its library.
compile() { # PROGRAM SOURCE ARGUMENT...
    program=$1 source=$2 && shift 2
    run cc -O2 -D_GNU_SOURCE -pthread -I"$root/include" -I"$root/tests/support" -o "$program" \
        "$here/$source" -L"$old" "$@"
}

old_linked() { LD_LIBRARY_PATH=$old timeout 100 ./linked "$@"; }
new_linked() { LD_LIBRARY_PATH=$today timeout 100 ./linked "$@"; }
new_inlined() { LD_LIBRARY_PATH=$today timeout 100 ./inlined "$@"; }
old_preloaded() { LD_PRELOAD=$old/libspinpark-preload.so timeout 100 ./plain "$@"; }
new_preloaded() { LD_PRELOAD=$today/libspinpark-preload.so timeout 100 ./plain "$@"; }

await_all() { # PROCESS...
    for process; do
        wait "$process" || fail "a process failed or hung"
    done
}

test_stored_locks() {
    compile linked stored.c -lspinpark
    compile plain stored.c -DSUBJECT_PRELOADED -ldl
    for way in linked preloaded; do
        run old_$way $way.locks leave
        run new_$way $way.locks resume
    done
}

# The first creates the lock. Then all count at once, and each must find the lock idle afterwards.
share() { # SHARER...
    turns=50000 running=''
    "$1" file create
    for sharer; do
        "$sharer" file add $turns >>parks &
        running="$running $!"
    done
    # shellcheck disable=SC2086 # a list of processes
    await_all $running
    for sharer; do
        [ "$("$sharer" file total)" = $((2 * turns * $#)) ] || fail "$sharer finds counts lost: $*"
    done
}

test_exclusion() {
    compile linked sharer.c -lspinpark
    compile plain sharer.c -DSUBJECT_PRELOADED -ldl
    compile inlined sharer.c -DSPINPARK_INLINE "$today/libspinpark.so"
    share old_linked new_linked new_inlined old_linked
    share old_preloaded new_preloaded new_preloaded old_preloaded

    # While every release is atomic, neither version needs its safety timeout.
    export SPINPARK_MEMBARRIER=off SPINPARK_RESCUE_AFTER=never
    share new_linked old_linked old_linked new_linked
    grep -q '^[1-9]' parks || fail "nobody ever parked"
}

test_conditions_and_rwlocks() {
    compile linked shared_primitives.c -lspinpark
    run old_linked file leave
    run new_linked file resume
    running='' place=0
    for sharer in old_linked new_linked new_linked old_linked; do
        $sharer file add $place 4 &
        running="$running $!" place=$((place + 1))
    done
    # shellcheck disable=SC2086 # a list of processes
    await_all $running
}

# Cases that run side by side share one build.
mkdir -p "$release"
{
    flock 9
    build_release
} 9>"$release/lock"
"test_$1"
