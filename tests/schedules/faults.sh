#!/bin/sh
# usage: faults.sh EXPLORER TABLE, where each row is a fault, a scenario and a rule.
#
# Proves the explorer: each planted fault must break the rule that it should, in a schedule that
# replays, and the same program must pass with no fault.
set -u
explorer=$1
table=$2
failures=0

fail() {
    echo "FAIL $fault: $1"
    failures=$((failures + 1))
}

while read -r fault scenario rule; do
    verdict="FAIL $scenario: $rule"
    found=$(PLANTED_FAULT=$fault "$explorer" "$scenario")
    schedule=$(echo "$found" | sed -n 's/^replay: .* \(--replay=[^ ]*\) .*/\1/p')
    if ! echo "$found" | grep -qxF "$verdict"; then
        fail "expected \"$verdict\", got: $(echo "$found" | grep -v '^ ')"
    elif ! PLANTED_FAULT=$fault "$explorer" "$schedule" "$scenario" | grep -qxF "$verdict"; then
        fail "its schedule does not replay"
    else
        echo "ok   $fault: $rule"
    fi
done <"$table"

fault=none
read -r _ scenario _ <"$table"
PLANTED_FAULT=$fault "$explorer" --depth=-1 "$scenario" || fail "fails without a fault"
[ "$failures" -eq 0 ]
