#!/bin/sh
# usage: tools/lint.sh [FILE or DIRECTORY]...
#
# Checks format, lint and types, of every file by default. C and C++ go through clang-format,
# clang-tidy, and GCC and Clang with warnings as errors; scripts through shellcheck; manual pages
# through mandoc; includes through check-layers.sh. Any finding fails the run.
set -eu

root=$(cd "$(dirname "$0")/.." && pwd)
build=$root/build-lint
WARNINGS='-Werror -Wall -Wextra -Wpedantic'
STRICT_WARNINGS='-Wshadow -Wconversion -Wcast-align -Wformat=2 -Wvla'
STRICT_C_WARNINGS='-Wstrict-prototypes -Wmissing-prototypes'

# Writes "FILE FLAGS" for each source, from the first time that the build compiles it.
record_flags() {
    if [ -f "$build/build.ninja" ]; then
        ninja -C "$build" build.ninja
    else
        meson setup "$build" "$root"
    fi >"$build/setup.log" 2>&1 || { cat "$build/setup.log" >&2 && exit 1; }
    ninja -C "$build" tools/command/pprof/profile.pb-c.h >>"$build/setup.log" # for the compilers
    awk '/^ *"command":/ {
        sub(/^ *"command": "(ccache )?[^ ]* /, ""); sub(/",$/, "")
        gsub(/\\"/, "\""); gsub(/\\\\/, "\\")
        file = $NF; sub(/^\.\.\//, "", file); sub(/ -MD .*/, "")
        gsub(/-fdiagnostics-color=always/, "")
        if (!seen[file]++) print file, $0
    }' "$build/compile_commands.json" >"$build/flags"
}

# A file that the build leaves to a script or to another target is read as the library's own are.
flags_of() {
    recorded=$(awk -v file="$1" '$1 == file { sub(/^[^ ]* /, ""); print }' "$build/flags")
    case $recorded:$1 in
    :*.c) echo "$(flags_of lib/native.c) -I../tests/support" ;;
    :*.cpp) echo "-std=c++17 -I../include -I../tests/support" ;;
    *) echo "$recorded" ;;
    esac
}

check_source() {
    file=$1
    warnings=$WARNINGS
    depth=deep
    case $file in
    tests/* | tools/measure/*) depth=shallow ;; # following every call in the tests would double the time
    *.c) warnings="$warnings $STRICT_WARNINGS $STRICT_C_WARNINGS" ;;
    *) warnings="$warnings $STRICT_WARNINGS" ;;
    esac
    eval "set -- $(flags_of "$file") $warnings"
    cd "$build"
    status=0
    gcc "$@" -fsyntax-only "../$file" || status=1
    # Clang's warnings come with clang-tidy's, as it is the same front end.
    clang-tidy --quiet "../$file" -- "$@" -Wno-unknown-warning-option \
        -Xclang -analyzer-config -Xclang mode=$depth || status=1
    return $status
}

# A header is read through the sources that include it. These serve other targets, so each needs a
# run of its own; GCC's turn comes in tests/cross. Clang cannot parse arch/ia64/assembly.h.
check_port_header() {
    source=tests/cross/operations.c
    port=-I$(dirname "$1")
    case $1 in
    arch/aarch64/arch.h) set -- "$port" -ffreestanding --target=aarch64-linux-gnu ;;
    arch/ppc/assembly.h) set -- "$port" -ffreestanding --target=powerpc64-linux-gnu ;;
    arch/ppc/xlc.h) set -- "$port" -ffreestanding --target=powerpc64-linux-gnu -D__IBMC__ ;;
    arch/ia64/intrinsics.h) set -- "$port" -D__HP_cc ;;
    arch/generic/arch.h) set -- "$port" ;;
    arch/hppa/arch.h | lib/sync/word/ldcw.h)
        source=lib/native.c
        set -- -Iarch/hppa -D__hppa -DSPINPARK_NATIVE_WORD='"sync/word/ldcw.h"'
        ;;
    lib/sync/word/aix.h)
        source=lib/preload/pthread_spin.c
        set -- -Iarch/generic -include tests/ports/systems/aix/spinlock.h \
            -DSPINPARK_PRELOAD_WORD='"sync/word/aix.h"'
        ;;
    *) return 0 ;;
    esac
    # shellcheck disable=SC2086 # lists of flags
    clang-tidy --quiet $source -- -std=c99 -D_GNU_SOURCE -Iinclude -Ilib "$@" \
        -isystem tests/cross/vendors $WARNINGS $STRICT_WARNINGS
}

check() {
    case $1 in
    *.c | *.cpp) clang-format --dry-run -Werror "$1" && check_source "$1" ;;
    *.h | *.hpp) clang-format --dry-run -Werror "$1" && check_port_header "$1" ;;
    *.sh | *.bash | .ci/run) shellcheck --external-sources --source-path=SCRIPTDIR "$1" ;;
    docs/man/*.[1-8]) mandoc -T lint -W warning "$1" ;;
    esac
}

# One job of the parallel run. Its findings are printed in one piece.
if [ "${1-}" = --one ]; then
    cd "$root"
    findings=$(check "$2" 2>&1) && exit 0
    printf '%s\n' "$findings" | grep -v '^[0-9]* warnings* .*generated\.$'
    exit 1
fi

"$root/tools/bootstrap.sh" build lint
mkdir -p "$build"
record_flags
[ $# -gt 0 ] || set -- "$root"
git ls-files --cached --others --exclude-standard --full-name -- "$@" | sort -u >"$build/files"
if [ ! -s "$build/files" ]; then
    echo "lint: no file of the project matches: $*" >&2
    exit 2
fi
if ! xargs -P "$(nproc)" -n 1 "$0" --one <"$build/files" || ! "$root/tools/check-layers.sh"; then
    echo "lint: failed" >&2
    exit 1
fi
echo "lint: no findings"
