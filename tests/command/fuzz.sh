#!/bin/sh
# Fuzzes the command's reading of a recording. Arguments go to libFuzzer: try -max_total_time=600.
set -eu
root=$(cd "$(dirname "$0")/../.." && pwd)
# shellcheck source=tests/support/fuzzer.sh
. "$root/tests/support/fuzzer.sh"
unset DEBUGINFOD_URLS

command=$root/tools/command
build -D_GNU_SOURCE -DSPINPARK_VERSION='"fuzz"' -I"$command" "$root/tests/command/fuzz.c" \
    "$command"/recording/collect.c "$command"/recording/copy.c "$command"/recording/debug_info.c \
    "$command"/recording/holders.c "$command"/recording/module_files.c \
    "$command"/recording/namer.c "$command"/recording/pending.c "$command"/outside/calls.c \
    "$command"/render/*.c "$command"/common.c "$root"/lib/profile/format/*.c \
    "$root"/lib/base/log.c "$root"/lib/base/text.c -ljansson -ldw -liberty
./fuzz -seed=1 -max_total_time=4 -max_len=300 -len_control=0 -verbosity=0 -print_final_stats=1 "$@"
