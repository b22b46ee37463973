#!/bin/sh
# usage: fresh-root.sh DIRECTORY
#
# Tries every shell command of the README, as written, as a new user would: on a minimal Debian 12,
# from the last commit, under an account that is not root but may use sudo. Run it as root. The
# pristine system is kept in DIRECTORY/base, and each trial works on a copy in DIRECTORY/trial.
. "$(dirname "$0")/common.sh"
need debootstrap git unshare
[ $# = 1 ] || fail "usage: fresh-root.sh DIRECTORY"
[ "$(id -u)" = 0 ] || fail "making a system root takes root"

mkdir -p "$1"
base=$1/base trial=$1/trial
if [ ! -d "$base" ]; then
    debootstrap --variant=minbase --include=sudo bookworm "$base.partial"
    mv "$base.partial" "$base"
fi
rm -rf --one-file-system "$trial"
cp -a "$base" "$trial"
cp /etc/resolv.conf /etc/hosts "$trial/etc"

home=$trial/home/newcomer
chroot "$trial" useradd --create-home newcomer
echo 'newcomer ALL=(ALL) NOPASSWD: ALL' >"$trial/etc/sudoers.d/newcomer"
git -C "$root" archive --prefix spinpark/ HEAD | tar -xf - -C "$home"
blocks sh <"$home/spinpark/README.md" >"$home/commands"
chroot "$trial" chown -R newcomer: /home/newcomer

# In namespaces of their own, so that no mount and no process outlives the trial.
# shellcheck disable=SC2016 # the inner shell expands it
unshare --mount --pid --fork --kill-child sh -ec '
    mount -t proc proc "$0/proc"
    mount -t tmpfs shm "$0/dev/shm"
    mount -t devpts -o newinstance,ptmxmode=0666 pts "$0/dev/pts"
    chroot "$0" su --login newcomer -c "cd spinpark && sh -ex ../commands"' "$trial"
echo "every command of the README worked"
