# shellcheck shell=sh
# A minimal Debian 12 to try things in. The pristine system is kept in DIRECTORY/base, and each
# trial works on a copy in DIRECTORY/trial.

start_trial() { # DIRECTORY
    need debootstrap unshare
    [ "$(id -u)" = 0 ] || fail "making a system root takes root"
    mkdir -p "$1"
    base=$1/base trial=$1/trial
    if [ ! -d "$base" ]; then
        rm -rf --one-file-system "$base.partial"
        debootstrap --variant=minbase --include=sudo bookworm "$base.partial"
        mv "$base.partial" "$base"
    fi
    rm -rf --one-file-system "$trial"
    cp -a "$base" "$trial"
    cp /etc/resolv.conf /etc/hosts "$trial/etc"
}

# Runs a command as process 1 of its own namespaces, so that no mount and no process outlives it.
in_trial() {
    # shellcheck disable=SC2016 # the inner shell expands it
    unshare --mount --pid --fork --kill-child sh -ec '
        mount -t proc proc "$0/proc"
        mount -t tmpfs shm "$0/dev/shm"
        mount -t devpts -o newinstance,ptmxmode=0666 pts "$0/dev/pts"
        exec chroot "$0" "$@"' "$trial" "$@"
}
