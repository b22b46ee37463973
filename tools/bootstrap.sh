#!/bin/sh
# Installs what the named groups of tools/packages.txt need and this machine lacks. Where it cannot
# install, it lists what is missing, and fails only if something required is among it.
set -eu

root=$(cd "$(dirname "$0")/.." && pwd)
table=$root/tools/packages.txt

say() {
    printf 'bootstrap: %s\n' "$*" >&2
}

usage() {
    echo "usage: tools/bootstrap.sh GROUP..."
    awk '/^[a-z]/ && !seen[$1]++ { all = all " " $1 } END { print "groups:" all }' "$table"
}

has() {
    command -v "$1" >/dev/null 2>&1
}

is_present() { # PACKAGE EVIDENCE
    case $2 in
    -) ! has dpkg-query || dpkg-query -Wf '${Status}' "$1" 2>/dev/null | grep -q 'ok installed' ;;
    /*) [ -e "$2" ] ;;
    \<*) echo "#include $2" | cc -E - >/dev/null 2>&1 ;;
    *) has "$2" ;;
    esac
}

# Sets `missing`, and `required` to the part of it that we cannot do without.
find_missing() {
    missing='' required=''
    while read -r group package evidence need; do
        case " $groups " in *" ${group:-#} "*) ;; *) continue ;; esac
        is_present "$package" "$evidence" </dev/null && continue
        case "$missing " in *" $package "*) ;; *) missing="$missing $package" ;; esac
        [ "$need" = optional ] || required="$required $package"
    done <"$table"
}

install_missing() {
    if ! has apt-get || ! has dpkg-query; then
        say "this is not Debian or Ubuntu; please install your system's equivalents of:$missing"
        return
    fi
    set -- env DEBIAN_FRONTEND=noninteractive
    if [ "$(id -u)" != 0 ]; then
        if ! has sudo || ! { sudo -n true 2>/dev/null || sudo -v; }; then
            say "cannot install without root or sudo; have root run: apt-get install$missing"
            return
        fi
        set -- sudo "$@"
    fi
    say "installing$missing"
    for package in $missing; do
        case $package in *:*) "$@" dpkg --add-architecture "${package#*:}" ;; esac
    done
    set -- "$@" apt-get -qq -o DPkg::Lock::Timeout=300
    "$@" update >&2 || say "apt-get update failed; trying the package lists as they are"
    # One name that this release lacks would make apt-get refuse them all.
    available=''
    for package in $missing; do
        if apt-cache show "$package" >/dev/null 2>&1; then
            available="$available $package"
        else
            say "apt knows no package $package"
        fi
    done
    # shellcheck disable=SC2086 # a list of package names
    "$@" install --no-install-recommends $available >/dev/null || say "apt-get install failed"
}

check_meson_version() {
    needed=$(sed -n "s/.*meson_version: '>=\([0-9.]*\)'.*/\1/p" "$root/meson.build")
    found=$(meson --version)
    oldest=$(printf '%s\n' "$needed" "$found" | sort -t . -k 1,1n -k 2,2n -k 3,3n | head -n 1)
    [ "$oldest" = "$needed" ] && return
    say "$(command -v meson) is Meson $found, and spinpark needs $needed or later."
    say "get a newer one with 'pipx install meson', and put it first on PATH."
    exit 1
}

case ${1-} in
'') usage >&2 && exit 2 ;;
-h | --help) usage && exit 0 ;;
esac
for group; do
    if ! awk -v group="$group" '/^[a-z]/ && $1 == group { known = 1 } END { exit !known }' "$table"
    then
        say "there is no group '$group'"
        usage >&2
        exit 2
    fi
done
groups=$*

find_missing
if [ -n "$missing" ]; then
    install_missing
    find_missing
fi
if [ -n "$required" ]; then
    say "cannot go on without:$required"
    exit 1
fi
[ -z "$missing" ] || say "going on without:$missing"
case " $groups " in *" build "*) check_meson_version ;; esac
