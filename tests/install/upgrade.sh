#!/bin/sh
# usage: upgrade.sh CASE COMMIT LIBRARY COMMAND
#
# What a user has from the release at COMMIT works with today's LIBRARY, the preload beside it, and
# today's COMMAND: programs, locks in files, processes that still run, and reports.
. "$(dirname "$0")/common.sh"
need cc c++ git meson flock

commit=$2
today=$(cd "$(dirname "$3")" && pwd)
release=$today/../releases/$commit
old=$release/build/lib headers=$release/source/include
spinpark=$(realpath "$4")
unset LD_LIBRARY_PATH
cd "$scratch"

build_release() {
    [ ! -f "$release/built" ] || return 0
    git -C "$root" cat-file -e "$commit^{commit}" 2>/dev/null || skip "needs commit $commit"
    git -C "$root" archive --prefix source/ "$commit" | tar -x --no-same-owner -C "$release"
    run meson setup "$release/build" "$release/source" -Dtests=false -Dreport=disabled \
        -Ddebug=false -Doptimization=0
    run meson compile -C "$release/build" spinpark:shared_library spinpark-preload
    : >"$release/built"
}

# Builds against the release. No search path is built in, so each run chooses its library.
compile() { # PROGRAM SOURCE ARGUMENT...
    program=$1 source=$2 && shift 2
    run cc -O -D_GNU_SOURCE -pthread -I"$headers" -I"$root/tests/support" -o "$program" \
        "$source" -L"$old" "$@"
}

old_linked() { LD_LIBRARY_PATH=$old timeout 100 ./linked "$@"; }
new_linked() { LD_LIBRARY_PATH=$today timeout 100 ./linked "$@"; }
new_inlined() { LD_LIBRARY_PATH=$today timeout 100 ./inlined "$@"; }
old_inlined_on_new() { LD_LIBRARY_PATH=$today timeout 100 ./old_inlined "$@"; }
old_preloaded() { LD_PRELOAD=$old/libspinpark-preload.so timeout 100 ./plain "$@"; }
new_preloaded() { LD_PRELOAD=$today/libspinpark-preload.so timeout 100 ./plain "$@"; }

await_all() { # PROCESS...
    for process; do
        wait "$process" || fail "a process failed or hung"
    done
}

inlines() { [ -f "$headers/spinpark_inline.h" ]; }

# Each of the release's examples checks its own result.
test_programs() {
    for source in "$release"/source/examples/link.c "$release"/source/examples/tune.c \
        "$release"/source/examples/queue.c "$release"/source/examples/cache.c; do
        [ -f "$source" ] || continue
        for mode in -USPINPARK_INLINE $(inlines && echo -DSPINPARK_INLINE); do
            compile linked "$source" "$mode" -lspinpark
            run new_linked
        done
    done
    run c++ -pthread -I"$headers" "$release/source/examples/mutex.cpp" -L"$old" -lspinpark -o linked
    run new_linked
}

# Every field of the release's own sample reports survives, and each format shows their locks.
test_reports() {
    need jq
    for report in "$release"/source/tests/*/*.json; do
        run "$spinpark" report --format=json "$report"
        cp output reread.json
        run jq -en --slurpfile old "$report" --slurpfile new reread.json \
            'all($old[0] | paths(type != "object" and type != "array");
                 . as $path | ($old[0] | getpath($path)) == ($new[0] | getpath($path)))'
        lock=$(jq -r '.locks[0] | .name // .symbol' "$report")
        for format in table folded svg; do
            run "$spinpark" report --format=$format "$report"
            printed "$lock"
        done
        run "$spinpark" diff --fail-above=0% "$report" "$report"
        printed "$lock"
    done
}

test_stored_locks() {
    compile linked "$here/stored.c" -lspinpark
    compile plain "$here/stored.c" -DSUBJECT_PRELOADED -ldl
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
    compile linked "$here/sharer.c" -lspinpark
    compile plain "$here/sharer.c" -DSUBJECT_PRELOADED -ldl
    (headers=$root/include && compile inlined "$here/sharer.c" -DSPINPARK_INLINE "$today/libspinpark.so")
    share old_linked new_linked new_inlined old_linked
    if inlines; then
        compile old_inlined "$here/sharer.c" -DSPINPARK_INLINE -lspinpark
        share old_inlined_on_new new_linked old_linked old_inlined_on_new
    fi
    share old_preloaded new_preloaded new_preloaded old_preloaded

    # While every release is atomic, neither version needs its safety timeout.
    export SPINPARK_MEMBARRIER=off SPINPARK_RESCUE_AFTER=never
    share new_linked old_linked old_linked new_linked
    grep -q '^[1-9]' parks || fail "nobody ever parked"
}

test_conditions_and_rwlocks() {
    compile linked "$here/shared_primitives.c" -lspinpark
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
