#!/bin/sh
# usage: systemd.sh COMMAND MUTEX-PRELOAD
#
# systemd accepts the drop-ins of docs/deploying.md and reads them as the page means them. No
# service manager runs here, so the test starts the resulting command itself.
. "$(dirname "$0")/common.sh"
need systemd-analyze cc

spinpark=$(realpath "$1") libdir=$(cd "$(dirname "$2")" && pwd)
unset WATCHDOG_PID
cd "$scratch"
run cc -pthread "$root/examples/preload.c" -o server

# Each drop-in begins with its path as a comment.
write_units() {
    mkdir server.service.d
    printf '[Service]\nExecStart=%s\n' "$scratch/server" >server.service
    blocks ini <"$root/docs/deploying.md" |
        sed -e "s|/usr/bin/spinpark|$spinpark|; s|/usr/local/bin/|$scratch/|" \
            -e "s|/var/log/server/|$scratch/|" |
        awk 'sub("^# /etc/systemd/system/", "") { file = $0; next } { print >file }'
}

# It only warns of a bad line, and still succeeds. It may also remark on this machine's own units.
systemd_accepts_them() {
    run systemd-analyze verify --man=no "$scratch/server.service"
    ! grep server.service output || fail "systemd objects to the drop-ins"
}

# At this level it prints the unit as it understood it, with its own specifiers expanded.
command_records_with_the_settings() {
    run env SYSTEMD_LOG_LEVEL=debug systemd-analyze verify --man=no "$scratch/server.service"
    printed 'Environment: SPINPARK_REPORT=.*/locks-%p\.json$'
    variables=$(sed -n 's/^[[:space:]]*Environment: //p' output)
    command=$(sed -n 's/^[[:space:]]*Command Line: //p' output)

    # shellcheck disable=SC2086 # lists of words
    run env LD_LIBRARY_PATH="$libdir" SPINPARK_STRICT=on $variables $command
    run "$spinpark" report spinpark.json
    printed '^ 1  lock .*pthread spinlock'
    printed 'replaced'
    run ls
    printed '^locks-[0-9]+\.json$'
}

# A program takes the sockets and the watchdog only if the variable holds its own process id.
# shellcheck disable=SC2016 # the inner shells expand it
program_gets_what_is_addressed_to_the_recorder() {
    run sh -c 'LISTEN_PID=$$ WATCHDOG_PID=$$ exec "$@"' sh \
        "$spinpark" record sh -c '[ "$LISTEN_PID $WATCHDOG_PID" = "$$ $$" ]'
    run env LISTEN_PID=1 "$spinpark" record sh -c '[ "$LISTEN_PID ${WATCHDOG_PID-none}" = "1 none" ]'
}

calls_in() { # GROUP
    systemd-analyze syscall-filter --no-pager "$1" | awk '/^ +[@a-z_]/ { print $1 }' |
        while read -r name; do
            case $name in @*) calls_in "$name" ;; *) echo "$name" ;; esac
        done
}

usual_filter_allows_the_locks_calls() {
    calls_in @system-service >allowed
    # shellcheck disable=SC2016 # Markdown's backquotes
    calls=$(sed -n '/^## System calls/,/^## /s/^| `\([a-z_0-9]*\)`.*/\1/p' "$root/docs/guarantees.md")
    [ -n "$calls" ] || fail "docs/guarantees.md lists no system calls"
    for call in $calls; do
        grep -qx "$call" allowed || fail "@system-service does not allow $call"
    done
}

write_units
systemd_accepts_them
command_records_with_the_settings
program_gets_what_is_addressed_to_the_recorder
usual_filter_allows_the_locks_calls
