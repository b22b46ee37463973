#!/bin/sh
# Usage: site.sh PROGRAM PRELOAD SOURCE
# With only the environment to go on, the message leads addr2line to the line that is stuck and to
# the line that took the lock, however the program was started.
program=$(realpath "$1") preload=$(realpath "$2") source=$(realpath "$3")
# shellcheck source=tests/command/harness.sh
. "$(dirname "$0")/../command/harness.sh"

leads_to() { # MODULE+OFFSET COMMENT
    [ -n "$1" ] && command -v addr2line >/dev/null || exit 77
    attempt addr2line -e "${1%+*}" "${1##*+}"
    printed "relock.c:$(grep -n "$2" "$source" | cut -d: -f1)( |\$)"
}

check() { # WAY COMMAND...
    way=$1 && shift
    attempt env LD_PRELOAD="$preload" SPINPARK_STUCK_AFTER=10ms SPINPARK_STUCK_ACTION=abort \
        PATH="$work/a directory:$PATH" "$@" "$way"
    [ "$status" -eq 134 ] || wrong "it did not abort"
    said 'is stuck: .*locked twice.* was taken at .* has waited [0-9.]+m?s at '

    taken=$(sed -n 's/^spinpark: .* was taken at \(.*+0x[0-9a-f]*\); .*/\1/p' err)
    leads_to "$(sed -n 's/^spinpark: .* at \(.*+0x\)/\1/p' err)" 'the bug'
    leads_to "$taken" "taken by $way"
}

mkdir 'a directory'
cp "$program" 'a directory/relock'
check lock "$program"
check trylock "$program"
check lock relock
check lock "$(readelf -l "$program" | sed -n 's/.*interpreter: \(.*\)]/\1/p')" 'a directory/relock'
