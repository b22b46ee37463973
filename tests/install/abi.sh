#!/bin/sh
# usage: abi.sh ABI-PROGRAM STATIC-LIBRARY SHARED-LIBRARY PRELOAD
#
# Holds the build against abi.baseline. A release may add lines there, and grow a structure that is
# documented to grow. It never changes or removes any other line.
. "$(dirname "$0")/common.sh"
need nm readelf

program=$1 archive=$2 shared=$3 preload=$4
mutex_preload=$(dirname "$preload")/libspinpark-mutex.so

# glibc's versions differ between CPUs.
exports() {
    nm -D --defined-only --with-symbol-versions "$1" |
        awk '$2 != "A" { sub(/@+GLIBC_.*/, "", $3); print $3 }' | sort -u
}

describe() {
    readelf -d "$1" | sed -n 's/.*(SONAME).*\[\(.*\)\]/library \1/p'
    exports "$1" | sed 's/^/    /'
}

# Only glibc has the mutex preload, and the wrappers that notice a seccomp filter.
set -- "$shared" "$preload"
if [ -f "$mutex_preload" ]; then
    set -- "$@" "$mutex_preload"
    cat "$here/abi.baseline"
else
    awk '!/^ / { omits = $2 == "libspinpark-mutex.so" } !omits' "$here/abi.baseline" |
        grep -Ev '^ +(f?exec.*|popen|posix_spawnp?|prctl|syscall|system)$'
fi >"$scratch/baseline"

{
    for library; do describe "$library"; done
    "$program"
} >"$scratch/abi"
diff -u "$scratch/baseline" "$scratch/abi" || fail "the ABI differs from the baseline"

declared_functions >"$scratch/declared"
exports "$shared" | sed 's/@.*//' | sort | diff "$scratch/declared" - ||
    fail "spinpark.h and the library disagree"
sed -n 's/^function \([a-z_]*\):.*/\1/p' "$scratch/abi" | diff "$scratch/declared" - ||
    fail "abi.c does not record every function"

# Before glibc 2.34, threads and dlopen() lay in files of their own.
for library; do
    readelf -d "$library" | grep NEEDED | grep -Ev '\[(libc|libpthread|libdl|ld[-0-9a-z_]*)\.' &&
        fail "$library needs more than libc"
done

# What is built on Debian 12 loads on glibc 2.34. Later headers rename functions such as strtoul().
if [ "$(getconf GNU_LIBC_VERSION 2>/dev/null)" = 'glibc 2.36' ]; then
    readelf -V "$(dirname "$preload")"/libspinpark*.so | grep -E 'Name: GLIBC_2\.3[56] ' &&
        fail "a library needs a later glibc than 2.34"
fi

nm --defined-only --extern-only "$archive" | awk 'NF == 3 && $3 !~ /^(spinpark|spk)_/' | grep . &&
    fail "the static library has names that could clash with a program's"
exit 0
