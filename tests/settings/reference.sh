#!/bin/sh
# Usage: reference.sh PRINTER PAGE. Fails with a diff if the page's table is not the code's.
set -eu
table=$(mktemp)
trap 'rm -f "$table"' EXIT
"$1" >"$table"
grep '^| .SPINPARK_' "$2" | diff -u - "$table"
