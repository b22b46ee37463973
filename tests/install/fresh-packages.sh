#!/bin/sh
# usage: fresh-packages.sh DIRECTORY PACKAGES
#
# Tries the packages that tools/build-deb.sh left in PACKAGES, on a minimal Debian 12 that has no
# source tree. It follows the container files of docs/deploying.md, with Debian's sysbench as the
# server, and then links a program. Run it as root.
. "$(dirname "$0")/common.sh"
. "$here/debian-root.sh"
[ $# = 2 ] || fail "usage: fresh-packages.sh DIRECTORY PACKAGES"
ls "$2"/spinpark_*.deb >/dev/null 2>&1 || fail "$2 has no packages; run tools/build-deb.sh $2"

packages=$(cd "$2" && pwd)
LOAD='sysbench mutex --threads=8 --mutex-num=1 --mutex-locks=200000 --mutex-loops=100 run'
start_trial "$1"

# The arguments of one kind of instruction in the page's container files, one to a line.
instructions() {
    blocks dockerfile <"$root/docs/deploying.md" | sed -n "s/^$1 //p"
}

build_image() { # NUMBER
    pattern=$(instructions COPY | sed -n 's|^debs/\(.*\) /tmp/$|\1|p' | sed -n "$1p")
    find "$packages" -name "$pattern" -exec cp {} "$trial/tmp" \;
    run in_trial sh -c "$(instructions RUN | sed -n "$1p")"
}

as_nobody() {
    run in_trial setpriv --reuid nobody --regid nogroup --clear-groups sh -c "cd /tmp && $1"
}

library_needs_only_the_base_system() {
    build_image 1
    as_nobody "$(instructions ENV) SPINPARK_VERBOSE=on SPINPARK_STRICT=on /bin/true"
    printed '^spinpark: settings .* STUCK_AFTER=30s'
}

command_replaces_and_records_mutexes() {
    build_image 2
    run in_trial apt-get install -y --no-install-recommends sysbench

    as_nobody "spinpark run --mutex --set VERBOSE=on -- $LOAD"
    printed '^spinpark: counters .* contended=[1-9]'
    grep '^spinpark: counters' "$scratch/output"

    as_nobody "spinpark record -- $LOAD"
    as_nobody 'spinpark report spinpark.json'
    printed '^ 1 .* pthread mutex '
    printed 'held by +[0-9]+%  sysbench'
    cat "$scratch/output"

    # shellcheck disable=SC2016 # the inner shell expands it
    as_nobody 'spinpark why $$'
    printed '^Nobody waits'
}

# A container engine stops a container by sending SIGTERM to its process 1.
recording_survives_a_stop() {
    printf '%s\n' '#!/bin/sh' "$LOAD" 'spinpark top --once 1' 'kill -TERM 1' 'exec sleep 60' \
        >"$trial/usr/local/bin/server"
    chmod +x "$trial/usr/local/bin/server"
    mkdir "$trial/reports"
    status=0
    # shellcheck disable=SC2046 # lists of words
    in_trial env $(instructions ENV) $(instructions CMD | tail -n 1 | tr -d '[]",') \
        >"$scratch/output" 2>&1 || status=$?
    printed '^spinpark: .* in the last '
    [ $status = 143 ] || fail "the stopped container's status is $status"
    run in_trial spinpark report /reports/server.json
    printed '^ 1 .* pthread mutex '
    printed 'replaced'
}

development_files_link_a_program() {
    cp "$packages"/*.deb "$root/examples/link.c" "$trial/tmp"
    run in_trial sh -c 'apt-get install -y --no-install-recommends /tmp/*.deb gcc libc6-dev pkg-config'
    # shellcheck disable=SC2016 # the inner shell expands it
    as_nobody 'cc -pthread link.c $(pkg-config --cflags --libs spinpark) -o link && ./link'
    printed '^sold 800000 '
}

library_needs_only_the_base_system
command_replaces_and_records_mutexes
recording_survives_a_stop
development_files_link_a_program
echo "the packages work on a fresh system"
