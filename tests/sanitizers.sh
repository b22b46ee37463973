#!/bin/sh
# usage: tests/sanitizers.sh [thread | address | orderings]...
#
#   thread     the suites under ThreadSanitizer, with the library instrumented too
#   address    the same under AddressSanitizer and UndefinedBehaviorSanitizer
#   orderings  weakens each acquire and release in turn, which ThreadSanitizer must notice
#
# All three by default. Closes with the tally.
set -eu

cd "$(dirname "$0")/.."
root=$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
trap 'exit 130' INT TERM

SUITES=lock,policy,dropin,soak

# Older runtimes cannot start in an address space as random as newer kernels make it.
unrandomised() {
    if setarch "$(uname -m)" -R true 2>/dev/null; then
        setarch "$(uname -m)" -R "$@"
    else
        "$@"
    fi
}

export TSAN_OPTIONS='halt_on_error=1 atexit_sleep_ms=0'
export UBSAN_OPTIONS='halt_on_error=1 print_stacktrace=1'
# The preload comes before the runtime, and replaces nothing that the runtime needs.
export ASAN_OPTIONS='verify_asan_link_order=0 detect_stack_use_after_return=1'

# GCC's runtimes are shared libraries, so a preload takes the spinlocks from their interceptors.
configure() {
    [ -f "build-$1/build.ninja" ] ||
        CC=gcc meson setup "build-$1" -Db_sanitize="$2" -Dsuites="$SUITES" -Dreport=disabled \
            -Doptimization=0 >"$scratch/log" || { cat "$scratch/log" && false; }
}

run_suites() {
    configure "$1" "$2"
    ninja -C "build-$1" >"$scratch/log" || { cat "$scratch/log" && false; }
    rm -f "build-$1"/meson-logs/testlog*.json
    unrandomised meson test -C "build-$1" --no-rebuild --quiet --print-errorlogs \
        --num-processes $((2 * $(nproc))) | grep -v ' SKIP ' || true # the tally decides
    tests/tally.sh "build-$1"/meson-logs/testlog*.json >"$scratch/$1.tally" || true
}

# usage: is_noticed FUNCTION CASE
# Runs the case on a copy of the library in which that function of the CPU's port is relaxed.
is_noticed() {
    rm -rf "${scratch:?}/$1"
    mkdir "$scratch/$1"
    cp -R arch "$scratch/$1/arch"
    sed "/ $1(/,/^}/ s/__ATOMIC_\(ACQUIRE\|RELEASE\)/__ATOMIC_RELAXED/" arch/gnu_atomics.h \
        >"$scratch/$1/arch/gnu_atomics.h"

    # The fast and slow paths are all in native.c: compile that as the build did, and relink.
    compile=$(ninja -C build-thread -t commands lib/libspinpark.a | grep '/native\.c$' |
        sed "s|-I\.\./arch|-I$scratch/$1/arch|g; s| -MD .* -c | -o $scratch/$1/native.o -c |")
    library=lib/$(basename "$(readlink -f build-thread/lib/libspinpark.so)")
    link=$(ninja -C build-thread -t commands "$library" | tail -n 1 |
        sed "s| -o [^ ]*| -o $scratch/$1/weakened.so|; s|[^ ]*/native\.c\.o|$scratch/$1/native.o|")
    (cd build-thread && sh -ec "$compile; $link") || return

    unrandomised env LD_PRELOAD="$scratch/$1/weakened.so" \
        "$root/build-thread/tests/lock/lock_test" "$2" 2>&1 | grep -q 'ThreadSanitizer: data race'
}

weaken_orderings() {
    configure thread thread
    ninja -C build-thread tests/lock/lock_test >"$scratch/log" || { cat "$scratch/log" && false; }
    if ! ninja -C build-thread -t deps | grep -q gnu_atomics.h; then
        echo "this CPU's port has atomics of its own"
        echo '0 passed, 0 failed, 1 skipped' >"$scratch/orderings.tally"
        return
    fi
    while read -r function test_case; do
        if is_noticed "$function" "$test_case"; then
            echo '1 passed, 0 failed, 0 skipped'
        else
            echo "FAILED: $test_case does not notice a relaxed $function" >&2
            echo '0 passed, 1 failed, 0 skipped'
        fi
    done >"$scratch/orderings.tally" <<END
arch_test_and_set_acquire uncontended_hand_over_orders_memory
arch_cas_release uncontended_hand_over_orders_memory
arch_cas_acquire hand_over_to_a_sleeper_orders_memory
arch_cas_release hand_over_to_a_sleeper_orders_memory
END
}

case $* in '' | --all) set -- thread address orderings ;; esac
for part; do
    case $part in
    thread | address | orderings) ;;
    *) sed -n '2,/^set /s/^# \{0,1\}//p' "$root/tests/sanitizers.sh" >&2 && exit 2 ;;
    esac
done

tools/bootstrap.sh build sanitize
for part; do
    started=$(date +%s)
    case $part in
    thread) run_suites thread thread ;;
    address) run_suites address address,undefined ;;
    orderings) weaken_orderings ;;
    esac
    echo "$part, $(($(date +%s) - started)) s: $(tests/tally.sh "$scratch/$part.tally")"
done
tests/tally.sh "$scratch"/*.tally
