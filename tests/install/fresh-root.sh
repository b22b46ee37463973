#!/bin/sh
# usage: fresh-root.sh DIRECTORY
#
# Tries every shell command of the README, as written, as a new user would: on a minimal Debian 12,
# from the last commit, under an account that is not root but may use sudo. Run it as root.
. "$(dirname "$0")/common.sh"
. "$here/debian-root.sh"
need git
[ $# = 1 ] || fail "usage: fresh-root.sh DIRECTORY"

start_trial "$1"
home=$trial/home/newcomer
chroot "$trial" useradd --create-home newcomer
echo 'newcomer ALL=(ALL) NOPASSWD: ALL' >"$trial/etc/sudoers.d/newcomer"
git -C "$root" archive --prefix spinpark/ HEAD | tar -xf - -C "$home"
blocks sh <"$home/spinpark/README.md" >"$home/commands"
chroot "$trial" chown -R newcomer: /home/newcomer

in_trial su --login newcomer -c 'cd spinpark && sh -ex ../commands'
echo "every command of the README worked"
