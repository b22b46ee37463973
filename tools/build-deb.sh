#!/bin/sh
# Builds the Debian packages from tools/debian, in a copy of the source, and leaves them in a
# directory. It installs the build tools that are missing; the build itself needs no root.
set -eu

usage() {
    echo "usage: tools/build-deb.sh DIRECTORY"
}

fail() {
    echo "build-deb: $*" >&2
    exit 1
}

case $#:${1-} in
1:-h | 1:--help) usage && exit 0 ;;
1:[!-]*) ;;
*) usage >&2 && exit 2 ;;
esac
command -v dpkg >/dev/null || fail "Debian packages can only be built on Debian or a derivative"
{ mkdir -p "$1" && [ -w "$1" ]; } || fail "cannot write to the directory $1"

root=$(cd "$(dirname "$0")/.." && pwd)
destination=$(cd "$1" && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
trap 'exit 130' INT TERM

# Generated, so that the version stands only in meson.build. With the date of the last commit, two
# builds of that commit give the same packages.
changelog() {
    version=$(sed -n "s/^ *version: '\(.*\)',\$/\1/p" meson.build)
    date=$(git -C "$root" log -1 --format=%ct 2>/dev/null) || date=$(date -r "$root/meson.build" +%s)
    printf 'spinpark (%s) unstable; urgency=medium\n\n' "$version"
    printf '  * Release %s.\n\n' "$version"
    printf ' -- %s  %s\n' "$(sed -n 's/^Maintainer: //p' debian/control)" \
        "$(date -uR -d "@${SOURCE_DATE_EPOCH:-$date}")"
}

"$root/tools/bootstrap.sh" build deb

mkdir "$scratch/spinpark"
cd "$root"
cp -R CHANGELOG.md README.md meson.build meson_options.txt arch docs include lib tools tools/debian \
    "$scratch/spinpark"
cd "$scratch/spinpark"
cp "$root/LICENSE" debian/copyright
changelog >debian/changelog
dpkg-buildpackage --build=binary --no-sign >"$scratch/log" 2>&1 ||
    { cat "$scratch/log" >&2 && fail "the build failed"; }

cd "$scratch"
for package in *deb; do
    cp "$package" "$destination"
    echo "$destination/$package"
done
