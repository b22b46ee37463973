#!/bin/sh
# usage: tests/cross/run.sh [--all | TARGET...]
#
# Builds and tests the ports that the default build leaves out: by default each CPU directory and
# each libc once. Each target builds in build-cross/TARGET, and leaves its log beside that.
set -eu

USUAL='hppa aarch64 ppc64 i386 musl cc cc-hp-ia64 instructions'
TARGETS="$USUAL aarch64-no-lse ppc64le ppc riscv64 s390x i386-time64 musl-i386 generic read-first
cc-plain cc-hp-ia64-ilp32 cc-hp-hppa cc-xlc cc-xlc-32 cc-narrow-ao cc-time64-only"

cd "$(dirname "$0")/../.."
root=$(pwd)
export G_SLICE=always-malloc # or qemu's forked child can inherit a held lock of glib's
vendors=$root/tests/cross/vendors
systems=$root/tests/ports/systems

# usage: with_meson DIRECTORIES PATTERN [OPTION]...
# Configures those directories under tests/. Builds and runs the tests whose "suite / name" matches.
with_meson() {
    directories=$1 pattern=$2 && shift 2
    [ -f "$build/build.ninja" ] || meson setup "$build" -Dsuites="$directories" -Dwerror=true \
        -Ddebug=false -Dreport=disabled "$@"
    ninja -C "$build" build.ninja
    meson test -C "$build" --list --no-rebuild | grep -E ":($pattern)" >"$build/chosen"
    rm -f "$build"/meson-logs/testlog*.json
    sed 's|.*:\(.*\) / |--suite=\1\n|' "$build/chosen" | sort -u |
        xargs meson test -C "$build" --num-processes 3 --print-errorlogs || true # the tally decides
    tests/tally.sh "$build"/meson-logs/testlog*.json
}

with_preload() {
    with_meson lock,dropin 'lock /|dropin / preloaded\.' "$@"
}

# Not on big-endian CPUs, whose priority-inheriting mutexes the emulator cannot run.
with_both_preloads() {
    with_meson lock,dropin,mutex 'lock /|(dropin|mutex) / preloaded\.' "$@"
}

# usage: with_cc COMPILER ARCH OS [FLAG]...
# Runs the recipe. AIX and HP-UX are the simulated ones.
with_cc() {
    CC=$1 ARCH=$2 OS=$3 LDFLAGS='' && shift 3
    CFLAGS="-Wall -Wextra -Werror $*"
    case $OS in
    aix | hpux)
        CFLAGS="$CFLAGS -D_GNU_SOURCE -I$systems/$OS" LDFLAGS="$systems/kernel.c $systems/$OS.c"
        [ "$OS" = hpux ] || CFLAGS="$CFLAGS -include $systems/aix/spinlock.h"
        ;;
    esac
    export CC ARCH OS CFLAGS LDFLAGS RUN SIMULATE_AWKWARDLY=1
    tools/build-with-cc.sh "$build"
    echo '1 passed, 0 failed, 0 skipped'
}

# The suite `lock`, on the library that with_cc built.
# shellcheck disable=SC2086 # lists of words
and_lock_suite() {
    $CC $CFLAGS -D_GNU_SOURCE -Iinclude -Itests/support tests/lock/*.c tests/support/cases.c \
        "$build/libspinpark.a" $LDFLAGS -pthread -o "$build/lock_test"
    SPINPARK_RESCUE_AFTER=never $RUN "$build/lock_test"
}

run_target() {
    build=$root/build-cross/$1 cross=--cross-file=tests/cross/$1.ini RUN=''
    case $1 in
    hppa) with_meson ports,policy,dropin 'lock(\+policy)? /|hpux /|dropin / static\.' "$cross" ;;
    aarch64-no-lse)
        RUN='qemu-aarch64 -cpu cortex-a53 -L /usr/aarch64-linux-gnu'
        with_cc aarch64-linux-gnu-gcc '' ''
        and_lock_suite
        ;;
    i386-time64)
        with_preload --cross-file=tests/cross/i386.ini -Dc_args='-D_TIME_BITS=64 -D_FILE_OFFSET_BITS=64'
        ;;
    musl-i386) with_meson lock,hosts 'lock /|hosts /' "$cross" ;;
    generic) with_preload -Darch=generic ;;
    read-first) with_preload -Dread_first=true ;;
    instructions) tests/cross/instructions.sh ;;
    cc)
        with_cc cc '' ''
        with_cc cc generic posix
        and_lock_suite
        ;;
    cc-plain) with_cc clang ia64 posix -fgnuc-version=0 -D__HP_cc -I"$vendors" -Wno-unknown-pragmas ;;
    cc-hp-ia64)
        with_cc cc ia64 hpux -D__HP_cc -I"$vendors"
        and_lock_suite
        ;;
    cc-hp-ia64-ilp32) with_cc i686-linux-gnu-gcc ia64 hpux -static -D__HP_cc -I"$vendors" ;;
    cc-hp-hppa)
        RUN='qemu-hppa -L /usr/hppa-linux-gnu'
        with_cc hppa-linux-gnu-gcc '' hpux -D__HP_cc
        ;;
    cc-xlc)
        RUN='qemu-ppc64 -L /usr/powerpc64-linux-gnu'
        with_cc powerpc64-linux-gnu-gcc '' aix -D__IBMC__ -I"$vendors"
        and_lock_suite
        ;;
    cc-xlc-32)
        RUN='qemu-ppc -L /usr/powerpc-linux-gnu'
        with_cc powerpc-linux-gnu-gcc '' aix -D__IBMC__ -I"$vendors"
        ;;
    cc-narrow-ao) with_cc i686-linux-gnu-gcc generic '' -static -include "$vendors/no_int_cas.h" ;;
    cc-time64-only)
        with_cc i686-linux-gnu-gcc '' '' -specs=/usr/lib/i386-linux-musl/musl-gcc.specs \
            -include "$vendors/time64_only.h"
        and_lock_suite
        ;;
    *) with_preload "$cross" ;;
    esac
}

case ${1-} in
--target)
    run_target "$2"
    exit
    ;;
--logged)
    log=build-cross/$2.log started=$(date +%s)
    if ! "$0" --target "$2" >"$log" 2>&1; then
        grep -Eq '^[0-9]+ passed, [1-9]' "$log" || echo '0 passed, 1 failed, 0 skipped' >>"$log"
        grep -Ev '^\[[0-9]+/[0-9]+\]|  (OK|SKIP)  |^[0-9]+ passed, ' "$log" | tail -n 60
    fi
    printf '%-17s %s in %d s\n' "$2:" "$(tests/tally.sh "$log")" $(($(date +%s) - started))
    exit
    ;;
esac

groups='cross cross-all'
# shellcheck disable=SC2086 # lists of words
case $* in
'') groups=cross && set -- $USUAL ;;
--all) set -- $TARGETS ;;
esac
for target; do
    echo "$TARGETS" | tr ' ' '\n' | grep -qxF -e "$target" && continue
    printf '%s: no target "%s". There are:\n%s\n' "$0" "$target" "$TARGETS" >&2
    exit 2
done

# shellcheck disable=SC2086 # a list of groups
tools/bootstrap.sh build $groups
mkdir -p build-cross
printf '%s\n' "$@" | xargs -P "$(nproc)" -n 1 tests/cross/run.sh --logged
for target; do
    cat "build-cross/$target.log"
done | tests/tally.sh
