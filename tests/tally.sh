#!/bin/sh
# usage: tests/tally.sh LOG...
#
# Prints `N passed, N failed, N skipped` and fails if anything failed or nothing ran. Each LOG is
# Meson's meson-logs/testlog.json, or any text that holds lines of that very form.
exec awk '
    /^[0-9]+ passed, [0-9]+ failed, [0-9]+ skipped$/ { passed += $1; failed += $3; skipped += $5 }
    /^\{"name": / {
        if (/"result": "(OK|EXPECTEDFAIL)"/) passed++
        else if (/"result": "SKIP"/) skipped++
        else failed++
    }
    END {
        printf "%d passed, %d failed, %d skipped\n", passed, failed, skipped
        exit failed || !(passed + skipped)
    }' "$@"
