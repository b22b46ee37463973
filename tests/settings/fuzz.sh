#!/bin/sh
# Fuzzes the settings parser. Arguments go to libFuzzer: try -max_total_time=600 -seed=0.
set -eu
root=$(cd "$(dirname "$0")/../.." && pwd)
# shellcheck source=tests/support/fuzzer.sh
. "$root/tests/support/fuzzer.sh"

# The parser uses no atomic, so the bare GNU ones will do on any CPU.
echo '#include "gnu_atomics.h"' >arch.h
build "$root/tests/settings/fuzz.c" \
    "$root/lib/base/text.c" "$root/lib/settings/parse.c" "$root/lib/settings/schema.c"

mkdir corpus
count=0
for sample in 20us '"0.02 ms"' 1m30s 1,500ms '20µs' never on 63 kernel r-%p.json SPINPARK_PARK; do
    count=$((count + 1))
    printf %s "$sample" >"corpus/$count"
done
./fuzz -seed=1 -max_total_time=2 -max_len=100 -verbosity=0 -detect_leaks=0 "$@" corpus
