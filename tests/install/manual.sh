#!/bin/sh
# usage: manual.sh SPINPARK-COMMAND
#
# spinpark(7) has the settings and defaults of the table in the code, and spinpark(1) has every
# option that the command offers.
. "$(dirname "$0")/common.sh"

run "$1" settings
printed '^SPINPARK_'
awk '/^SPINPARK_/ { print $1, $2 }' "$scratch/output" >"$scratch/table"
sed -n 's/^\.BR \(SPINPARK_[A-Z_]*\) " (default \(.*\))"$/\1 \2/p' "$root/docs/man/spinpark.7" |
    diff -u - "$scratch/table" || fail "docs/man/spinpark.7 disagrees with the settings table"

run "$1" --help
printed --report
grep -Eo -- '--[a-z]+' "$scratch/output" | while read -r option; do
    tr -d '\134' <"$root/docs/man/spinpark.1" | grep -q -- "^\.B.* $option" ||
        fail "docs/man/spinpark.1 does not describe $option"
done
