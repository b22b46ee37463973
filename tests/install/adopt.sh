#!/bin/sh
# usage: adopt.sh tarball|git
#
# Does as a stranger would: gets the source that way, installs it, deletes source and build tree,
# and then uses what was installed in each way that the manual offers.
. "$(dirname "$0")/common.sh"
need git meson ninja pkg-config cmake cc c++ readelf
[ "$(git -C "$root" rev-parse --show-toplevel 2>/dev/null)" = "$(cd "$root" && pwd -P)" ] ||
    skip "releases are made from a git checkout, and this is none"

origin=$1
prefix=$scratch/moved
unset LD_LIBRARY_PATH DESTDIR
cd "$scratch"

# A repository of the files as they are now, so that uncommitted changes are tested too.
snapshot() (
    export GIT_CONFIG_GLOBAL=/dev/null
    mkdir repository
    cd "$root"
    git ls-files --cached --others --exclude-standard | while read -r file; do
        [ ! -e "$file" ] || echo "$file"
    done | tar -cf - -T - | tar -xf - --no-same-owner -C "$scratch/repository"
    cd "$scratch/repository"
    run git init
    run git add --all
    run git -c user.name=test -c user.email=test@example.invalid commit -m snapshot
)

fetch_tarball() {
    run meson setup -Dtests=false release repository
    run meson dist -C release --no-tests --formats gztar
    mkdir source consumer/subprojects/spinpark
    for destination in source consumer/subprojects/spinpark; do
        tar -xzf release/meson-dist/spinpark-*.tar.gz --strip-components 1 -C $destination
    done
    rm -rf release repository
}

fetch_git() {
    run git clone "file://$scratch/repository" source
    printf '%s\n' '[wrap-git]' "url = file://$scratch/repository" 'revision = HEAD' \
        >consumer/subprojects/spinpark.wrap
}

# Staged under DESTDIR and then moved, so that nothing can depend on the prefix it was built for.
install_and_move() {
    run meson setup -Dtests=false --prefix "$scratch/unused" "$@" build source
    run env DESTDIR="$scratch/stage" meson install -C build
    [ ! -e unused ] || fail "the installation went around DESTDIR"
    mv "stage$scratch/unused" "$prefix"
    [ -z "$(find stage ! -type d)" ] || fail "files were installed outside the prefix"
    rm -rf build source stage
    libdir=$(dirname "$(find "$prefix" -name libspinpark.a)")
}

has_every_header_and_manual_page() {
    run diff -r "$root/include" "$prefix/include"
    for page in man1/spinpark.1 man7/spinpark.7; do
        [ -s "$prefix/share/man/$page" ] || fail "$page was not installed"
    done
    for name in $(declared_functions); do
        run grep "^\.B.*[ *]$name(" "$prefix/share/man/man3/$name.3"
    done
}

is_static() {
    readelf -d "$1" | grep libspinpark && fail "$1 needs the shared library"
    return 0
}

# shellcheck disable=SC2046 # pkg-config prints several flags
links_with_pkg_config() {
    run cc -std=c99 -pedantic -Wall -Werror consumer/link.c -o shared -pthread \
        $(pkg-config --cflags --libs spinpark)
    run env LD_LIBRARY_PATH="$libdir" ./shared
    printed "on spinpark $(pkg-config --modversion spinpark)\$"

    run cc -static consumer/quiet.c -o static $(pkg-config --static --cflags --libs spinpark)
    is_static static
    run env SPINPARK_VERBOSE=on SPINPARK_SPIN_MAX=7us ./static
    printed 'SPIN_MAX.*7 ?us'

    # With the flags first, where --as-needed drops a library that nothing has asked for yet.
    run cc -Wl,--as-needed $(pkg-config --libs spinpark-preload) consumer/preload.c -o replaced -pthread
    run env LD_LIBRARY_PATH="$libdir" LD_DEBUG=bindings ./replaced
    printed 'to .*/libspinpark-preload.so .*pthread_spin_lock'
}

links_with_cmake() {
    run cmake -G Ninja -S consumer -B cmake -DCMAKE_PREFIX_PATH="$prefix"
    run ninja -C cmake
    is_static cmake/static
    for program in shared static cxx; do
        run cmake/$program
    done
}

serves_as_a_subproject() {
    run meson setup --force-fallback-for spinpark --buildtype plain "$@" parent consumer
    run ninja -C parent link
    run parent/link
    run meson introspect --tests parent
    printed '^\[\]$'
}

launches_with_a_report() {
    pkg-config --exists liburcu-bp || skip "the launcher's report needs liburcu"
    run cc consumer/preload.c -o ordinary -pthread
    run "$prefix/bin/spinpark" run --report=report.json -- ./ordinary
    run cat report.json
    printed '"contended[a-z_]*": *1\b'
}

mkdir -p consumer/subprojects
cp "$here"/consumer/* "$root"/examples/link.c "$root"/examples/preload.c "$root"/examples/mutex.cpp \
    consumer
snapshot

# Between them, the two origins try both depths of libdir and both kinds of subproject.
case $origin in
tarball)
    fetch_tarball
    install_and_move --buildtype plain
    serves_as_a_subproject
    ;;
git)
    fetch_git
    install_and_move --libdir lib
    serves_as_a_subproject -Dspinpark:default_library=static
    is_static parent/link
    ;;
*) fail "usage: adopt.sh tarball|git" ;;
esac

export PKG_CONFIG_PATH="$libdir/pkgconfig"
has_every_header_and_manual_page
links_with_pkg_config
links_with_cmake
launches_with_a_report
command_answers "$prefix/bin/spinpark"
run env PATH="$prefix/bin:$PATH" LD_LIBRARY_PATH="$libdir" "$here/readme.sh" --run
