#!/bin/sh
# usage: tools/build-with-cc.sh DIRECTORY
#
# Builds libspinpark.a (and on AIX the preload) in DIRECTORY with only a C99 compiler, and tries it.
# Reads CC, CFLAGS, LDFLAGS and AR. ARCH and OS name a directory under arch/ and a back end under
# lib/os/, in place of those detected. RUN is a command that runs the target's programs.
#
# shellcheck disable=SC2086 # flags are lists of words
set -eu

[ $# = 1 ] || { echo "usage: $0 DIRECTORY" >&2 && exit 2; }
root=$(cd "$(dirname "$0")/.." && pwd)
mkdir -p "$1" && cd "$1"
CC="${CC:-cc} -O ${CFLAGS-}"

compiles() {
    printf '%s\nint probe;\n' "$1" >probe.c && $CC -c probe.c 2>/dev/null
}

defines() {
    for macro; do
        compiles "$(printf '#ifndef %s\nno\n#endif' "$macro")" && return
    done
    return 1
}

if [ -n "${ARCH-}" ]; then :
elif defines __hppa __hppa__; then ARCH=hppa
elif defines __ia64 __ia64__; then ARCH=ia64
elif defines __powerpc__ _ARCH_PPC _POWER; then ARCH=ppc
elif ! defines __GNUC__; then ARCH=generic
elif defines __x86_64__ __i386__; then ARCH=x86
elif defines __aarch64__; then ARCH=aarch64
else ARCH=generic; fi

if [ -n "${OS-}" ]; then :
elif defines _AIX; then OS=aix
elif defines __hpux; then OS=hpux
elif defines __linux__; then OS=futex
else OS=posix; fi

for file in "arch/$ARCH/arch.h" "lib/os/$OS.c"; do
    [ -f "$root/$file" ] || { echo "$0: ARCH=$ARCH OS=$OS: there is no $file" >&2 && exit 2; }
done

link='' shared=-shared
if defines __GNUC__ __clang__; then
    CC="$CC -std=gnu99 -pthread -fPIC"
elif defines __HP_cc; then
    CC="$CC -AC99 -mt +z"
elif defines __IBMC__; then
    CC="$CC -qlanglvl=extc99 -qthreaded" link=-binitfini:spk_start:spk_stop shared=-qmkshrobj
fi
if [ $ARCH = ppc ] && ! compiles 'void f(void) { __asm__("lwarx 3,0,4,1"); }'; then
    CC="$CC -DSPINPARK_NO_LWARX_HINT"
fi
[ $ARCH = hppa ] && word=ldcw || word=native
version=$(sed -n "s/^ *version: '\(.*\)',$/\1/p" "$root/meson.build")

compile() {
    $CC -D_GNU_SOURCE -D_ALL_SOURCE -D_HPUX_SOURCE -DSPINPARK_VERSION="\"$version\"" \
        -DSPINPARK_NATIVE_WORD="\"sync/word/$word.h\"" -I"$root/include" -I"$root/lib" \
        -I"$root/arch/$ARCH" "$@"
}

set -- "$root"/lib/*.c "$root"/lib/sync/*.c "$root"/lib/diag/*.c "$root"/lib/wait/*.c \
    "$root"/lib/settings/*.c "$root"/lib/base/*.c "$root/lib/os/copies.c" "$root/lib/os/$OS.c"
if [ $OS = futex ]; then
    set -- "$@" "$root"/lib/os/linux/*.c
else
    set -- "$@" "$root/lib/os/queue.c" "$root"/lib/os/unix*.c
fi
objects=''
for source; do
    compile -c "$source"
    objects="$objects $(basename "$source" .c).o"
done
rm -f libspinpark.a
${AR:-ar} -rcs libspinpark.a $objects

link="$link ${LDFLAGS-} -lpthread"
echo 'int main(void) { return 0; }' >probe.c
for library in -ldl -lrt; do
    $CC probe.c $library -o probe 2>/dev/null && link="$link $library"
done
if [ $OS = aix ]; then
    compile -DSPINPARK_PRELOAD_WORD='"sync/word/aix.h"' $shared -o libspinpark-preload.so \
        "$root/lib/preload/pthread_spin.c" $objects $link
fi
compile -o try "$root/tests/ports/try.c" libspinpark.a $link
echo "Built $(pwd)/libspinpark.a for ARCH=$ARCH OS=$OS. Link it with:$link"
SPINPARK_VERBOSE=1 ${RUN-} ./try
