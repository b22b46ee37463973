#!/bin/sh
# usage: tests/build-release.sh PREFIX
#
# Builds the first release from git and installs it in PREFIX, unless it is there already. Its
# source stays in PREFIX/source. Exits with 77 outside a clone that has it.
set -eu
RELEASE=d4f3478

prefix=${1:?usage: tests/build-release.sh PREFIX}
root=$(cd "$(dirname "$0")/.." && pwd)
mkdir -p "$prefix"
prefix=$(cd "$prefix" && pwd)

# Tests that run side by side share one build.
exec 9>"$prefix/lock"
flock 9
[ ! -f "$prefix/installed" ] || exit 0

if ! git -C "$root" cat-file -e "$RELEASE^{commit}" 2>/dev/null; then
    echo "the first release, commit $RELEASE, is not in this copy's git history" >&2
    exit 77
fi

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
git -C "$root" archive --prefix source/ $RELEASE | tar -x --no-same-owner -C "$prefix"
{
    meson setup "$scratch/build" "$prefix/source" -Dtests=false --prefix "$prefix" --libdir lib &&
        DESTDIR='' meson install -C "$scratch/build"
} >"$scratch/log" 2>&1 || { cat "$scratch/log" >&2 && exit 1; }
: >"$prefix/installed"
