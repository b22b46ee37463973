#!/bin/sh
# usage: tools/lint.sh [FILE or DIRECTORY]...
#
# Checks format, lint and types, of every file by default. C and C++ go through clang-format,
# clang-tidy, and GCC and Clang with warnings as errors; scripts through shellcheck; manual pages
# through mandoc. Any finding fails the run.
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
    case $file in
    tests/*) ;;
    *.c) warnings="$warnings $STRICT_WARNINGS $STRICT_C_WARNINGS" ;;
    *) warnings="$warnings $STRICT_WARNINGS" ;;
    esac
    eval "set -- $(flags_of "$file") $warnings"
    cd "$build"
    status=0
    gcc "$@" -fsyntax-only "../$file" || status=1
    # Clang's warnings come with clang-tidy's, as it is the same front end.
    clang-tidy --quiet "../$file" -- "$@" -Wno-unknown-warning-option || status=1
    return $status
}

check() {
    case $1 in
    *.c | *.cpp) clang-format --dry-run -Werror "$1" && check_source "$1" ;;
    *.h | *.hpp) clang-format --dry-run -Werror "$1" ;;
    *.sh | .ci/run) shellcheck --external-sources --source-path=SCRIPTDIR "$1" ;;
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
if ! xargs -P "$(nproc)" -n 1 "$0" --one <"$build/files"; then
    echo "lint: failed" >&2
    exit 1
fi
echo "lint: no findings"
