#!/bin/sh
# Proves the explorer: each planted fault must break the rule that it should, in a schedule that
# replays, and the same program must pass with no fault.
set -u
explorer=$1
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
done <<EOF
dropped_wake       private/2-lock      lost wake-up
dropped_wake       shared/2-timed      lost wake-up
dropped_watch      private/2-lock      lost wake-up
dropped_watch      shared/2-processes  lost wake-up
dropped_fence      private/2-lock      lost wake-up
ignored_refusal    private/2-lock      lost wake-up
private_fence      shared/2-processes  lost wake-up
ignored_race       shared/3-lock       the lock does not end idle
forgotten_flag     private/3-lock      lost wake-up
silent_withdrawal  private/3-withdraw  lost wake-up
dropped_duty       private/3-lock      lost wake-up
unchanged_gate     private/3-lock      lost wake-up
absent_spinner     shared/2-lock       lost wake-up
private_queue      shared/2-processes  lost wake-up
read_after_release private/2-lock      access after release
split_atomic       private/2-lock      broken exclusion
relaxed_acquire    private/2-lock      taken without acquire ordering
leaked_slot        shared/2-alone      lost wake-up
EOF

fault=none
PLANTED_FAULT=$fault "$explorer" --depth=-1 '*/2-lock' || fail "fails without a fault"
[ "$failures" -eq 0 ]
