#!/bin/sh
# Checks the instructions of the CPU ports. Emulation on x86 cannot reveal a missing barrier, and
# nothing here can run Itanium or AIX code.
set -eu

cd "$(dirname "$0")/../.."
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
passed=0 failed=0

compile() {
    port=$1 && shift
    "$@" -std=c99 -O2 -Wall -Wextra -Wpedantic -Werror -D_GNU_SOURCE -Iarch/"$port" -Ilib -Iinclude
}

# Reads a disassembly or a compiler's assembly. Writes a line "NAME: INSTRUCTION; ..." per function.
list() {
    awk '/^[0-9a-f]+ <[^>]*>:$/ || /^\.?[a-z_]+:/ {
             name = $0; sub(/^[0-9a-f]+ </, "", name); sub(/^\./, "", name); sub(/>?:.*/, "", name)
             printf "\n%s:", name; next
         }
         /^[ \t]/ {
             sub(/^ *[0-9a-f]+:/, ""); sub(/\[[A-Z]+\]/, ""); gsub(/;;/, ""); gsub(/, /, ","); $1 = $1
             printf " %s;", $0
         }' >"$scratch/listing"
}

disassemble() {
    "$1-objdump" -dr --no-show-raw-insn "$scratch/object" | list
}

verdict() {
    if "$@"; then
        passed=$((passed + 1))
    else
        failed=$((failed + 1))
        echo "FAILED: $subject: $*"
        grep "^${2-}:" "$scratch/listing" | cut -c 1-1000
    fi
}

has() {
    grep -Eq "^$1:.* $2" "$scratch/listing"
}

lacks() {
    grep -Eq "^$1:" "$scratch/listing" && ! has "$@"
}

# Compiles the port's operations, or the lock functions, and lists their disassembly.
operations() {
    subject="$*" port=$1 triplet=$2 && shift 2
    compile "$port" "$triplet-gcc" "$@" -c tests/cross/operations.c -o "$scratch/object"
    disassemble "$triplet"
}

lock_functions() {
    subject="$* (lib/native.c)" port=$1 triplet=$2 && shift 2
    compile "$port" "$triplet-gcc" "$@" -DSPINPARK_NATIVE_WORD='"sync/word/native.h"' -c lib/native.c \
        -o "$scratch/object"
    disassemble "$triplet"
}

inlined() {
    subject="$* (SPINPARK_INLINE)" triplet=$1 && shift
    "$triplet-gcc" -O2 -Wall -Wextra -Werror -Iinclude "$@" -c tests/cross/inlined.c -o "$scratch/object"
    disassemble "$triplet"
}

# ---- aarch64: atomics chosen at run time, LSE inline, and exclusives inline ----

operations aarch64 aarch64-linux-gnu -moutline-atomics
verdict has test_and_set_acquire __aarch64_ldset4_acq
verdict has cas_acquire __aarch64_cas4_acq
verdict has exchange_release __aarch64_swp4_rel
verdict has cas_release __aarch64_cas4_rel
verdict has store_release 'stlr '
verdict has fence 'dmb ish;'
verdict has relax isb
operations aarch64 aarch64-linux-gnu -march=armv8.1-a
verdict has cas_acquire 'casa '
verdict has exchange_release 'swpl '
verdict has cas_release 'casl '
operations aarch64 aarch64-linux-gnu -mno-outline-atomics
verdict has test_and_set_acquire 'ldaxr .* stxr '
verdict has cas_acquire 'ldaxr .* stxr '
verdict has exchange_release 'ldxr .* stlxr '
verdict has cas_release 'ldxr .* stlxr '
lock_functions aarch64 aarch64-linux-gnu -march=armv8.1-a
verdict has spinpark_lock 'ldseta '
verdict has spinpark_trylock 'ldseta '
verdict has spinpark_unlock 'casl '
inlined aarch64-linux-gnu -march=armv8.1-a
verdict has take 'ldseta '
verdict has release 'casl '

# ---- x86: an uncontended release has no locked instruction ----

for flag in -masm=att -masm=intel; do
    inlined i686-linux-gnu $flag
    verdict has take 'lock bts'
    verdict has release cmpxchg
    verdict lacks release '(lock|xchg) '
done

# ---- PowerPC ----

# $1 matches the operands of a lwarx that acquires, and $usual the way back to the usual priority.
check_ppc() {
    verdict has test_and_set_acquire "lwarx $1.* stwcx\..* lwsync"
    verdict has cas_acquire "lwarx $1.* stwcx\..* lwsync"
    verdict has store_release 'lwsync.* stw '
    verdict has exchange_release "lwsync.* lwarx $unhinted.* stwcx\."
    verdict has cas_release "lwsync.* lwarx $unhinted.* stwcx\."
    verdict has fence '(hw)?sync'
    verdict has relax "(cctpl|(or|mr) r?1,r?1).* $usual;[^;]* blr"
}

medium='(cctpm|(or|mr) r?2,r?2)[,2]*'
usual="$medium; (or|mr) r6,r6"
unhinted='r?[0-9]+,0,r?[0-9]+;' hinted='r?[0-9]+,0,r?[0-9]+,1;'
for triplet in powerpc64-linux-gnu powerpc64le-linux-gnu; do
    operations ppc $triplet
    check_ppc "$hinted"
    verdict has cas_wide 'ldarx .* stdcx\.'
done
lock_functions ppc powerpc64le-linux-gnu
verdict has spinpark_lock "lwarx $hinted.* stwcx\..* lwsync"
verdict has spinpark_trylock "lwarx $hinted.* stwcx\..* lwsync"
verdict has spinpark_unlock 'lwsync.* stwcx\.'
inlined powerpc64le-linux-gnu
verdict has take 'lwarx .* stwcx\..* isync'
verdict has release 'lwsync.* stwcx\.'
operations ppc powerpc-linux-gnu -mcpu=power4
check_ppc "$hinted"
operations ppc powerpc-linux-gnu
check_ppc "$unhinted"

usual=$medium
for subject in powerpc-ibm-aix powerpc64-ibm-aix; do
    compile ppc clang --target=$subject -ffreestanding -S tests/cross/operations.c \
        -o "$scratch/assembly"
    grep -v '^[[:space:]]*[#]\|^[[:space:]]\.' "$scratch/assembly" | list
    check_ppc "$hinted"
    verdict [ "$(grep -Ec '^[[:space:]]*[0-9]+:| [0-9]+[bf]$' "$scratch/assembly")" = 0 ]
done

# ---- Itanium: no compiler is to be had, so PowerPC's fills in the register numbers ----

itanium() {
    subject="ia64 by $1" triplet=$1
    compile ia64 "$triplet-gcc" -E tests/cross/operations.c | sed 's/"ar.ccv",//' >"$scratch/ia64.i"
    "$triplet-gcc" -O2 -mregnames -S "$scratch/ia64.i" -o - |
        awk '/^[a-z_]+:$/ { print ";; .align 32"; print }
             /^ # 0 ""/ { inside = 0 }
             inside { gsub(/%r/, "r"); print }
             /^ # [0-9]+ ".*" 1$/ { inside = 1 }' >"$scratch/assembly"
    verdict ia64-linux-gnu-as --fatal-warnings -xexplicit "$scratch/assembly" -o "$scratch/object"
    disassemble ia64-linux-gnu
    verdict has test_and_set_acquire 'mov.m ar.ccv=.* cmpxchg4.acq '
    verdict has cas_acquire 'zxt4 .* mov.m ar.ccv=.* cmpxchg4.acq '
    verdict has cas_release 'zxt4 .* mov.m ar.ccv=.* cmpxchg4.rel '
    verdict has store_release 'st4.rel '
    verdict has exchange_release 'mf;.* xchg4 '
    verdict has fence 'mf;'
    verdict has relax 'hint'
}

itanium powerpc64le-linux-gnu
verdict has cas_wide 'cmpxchg8.acq '
verdict lacks cas_acquire addp4
itanium powerpc-linux-gnu
verdict has cas_wide 'cmpxchg4.acq '
for operation in cas_wide cas_acquire cas_release store_release exchange_release; do
    verdict has $operation addp4
done

# ---- PA-RISC: Linux's compare-and-swap is a __sync_ or __atomic_ call, or a branch to 0xb0 ----

kernel_cas='[^;]*(__sync_|__atomic_|be,l b0\(sr2)'
subject=hppa
compile hppa hppa-linux-gnu-gcc -DSPINPARK_NATIVE_WORD='"sync/word/ldcw.h"' -DSPINPARK_VERSION='""' \
    -Itests/ports/systems/hpux -fPIC -shared -o "$scratch/object" lib/*.c lib/diag/*.c \
    lib/sync/*.c lib/wait/*.c lib/os/copies.c lib/settings/*.c lib/base/*.c \
    lib/os/hpux.c lib/os/queue.c lib/os/unix*.c
disassemble hppa-linux-gnu
verdict has spinpark_lock ldcw
verdict has spk_os_wake ldcw
verdict has spk_os_wake 'stw,(ma|o) '
verdict lacks '[a-z_.0-9]+' "$kernel_cas"
subject='the same search, in code that does use it'
echo 'int f(int *p) { return __sync_fetch_and_add(p, 1); }' |
    hppa-linux-gnu-gcc -c -xc - -o "$scratch/object"
disassemble hppa-linux-gnu
verdict has f "$kernel_cas"

# ---- generic: says what is missing ----

refuses() {
    ! compile generic gcc "$@" -fsyntax-only tests/cross/operations.c 2>"$scratch/errors" &&
        grep -q 'error: #error.*libatomic_ops' "$scratch/errors"
}

subject=generic
verdict refuses -include tests/cross/vendors/no_int_cas.h
verdict refuses -DAO_USE_PTHREAD_DEFS

echo "$passed passed, $failed failed, 0 skipped"
[ $failed = 0 ]
