#!/bin/sh
# Usage: site.sh PROGRAM PRELOAD SOURCE
# With only the environment to go on, the message leads addr2line to the line that is stuck.
program=$(realpath "$1") preload=$(realpath "$2")
line=$(grep -n 'the bug' "$3" | cut -d: -f1)
# shellcheck source=tests/command/harness.sh
. "$(dirname "$0")/../command/harness.sh"

attempt env LD_PRELOAD="$preload" SPINPARK_STUCK_AFTER=10ms SPINPARK_STUCK_ACTION=abort "$program"
[ "$status" -eq 134 ] || wrong "it did not abort"
said 'is stuck: .*locked twice.* has waited [0-9.]+m?s at '

site=$(sed -n 's/^spinpark: .* at \(.*+0x\)/\1/p' err)
[ -n "$site" ] && command -v addr2line >/dev/null || exit 77
attempt addr2line -e "${site%+*}" "${site##*+}"
printed "relock.c:$line\$"
