#!/bin/sh
# The whole edit to PostgreSQL: one #include in s_lock.h, and one in s_lock.c.
# usage: adapt.sh DIRECTORY_OF_s_lock.h [DIRECTORY_OF_s_lock.c]
set -eu
here=$(cd "$(dirname "$0")" && pwd)
# shellcheck source=examples/postgres/common.sh
. "$here/common.sh"

[ -f "${1-}/s_lock.h" ] || die "usage: adapt.sh DIRECTORY_OF_s_lock.h [DIRECTORY_OF_s_lock.c]"
! grep -q spinpark "$1/s_lock.h" || die "$1/s_lock.h is adapted already"

awk '$0 == "#if !defined(S_LOCK)" { print "#include \"storage/s_lock_spinpark.h\""; found++ }
     { print }
     END { exit found != 1 }' "$1/s_lock.h" >"$1/s_lock.h.new" || {
    rm "$1/s_lock.h.new"
    die "$1/s_lock.h is not laid out as in PostgreSQL 15"
}
mv "$1/s_lock.h.new" "$1/s_lock.h"
cp "$here/s_lock_spinpark.h" "$1"

if [ $# -gt 1 ]; then
    echo '#include "s_lock_stuck.h"' >>"$2/s_lock.c"
    cp "$here/s_lock_stuck.h" "$2"
fi
