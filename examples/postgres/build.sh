#!/bin/sh
# Builds PostgreSQL 15 twice with the same flags: as it is, and with spinpark as its spinlock.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
# shellcheck source=examples/postgres/common.sh
. "$here/common.sh"

usage() {
    cat <<END
usage: build.sh DIR [TARBALL]

Installs DIR/stock and DIR/spinpark from TARBALL, or else from Debian's source package.
A second run skips what is built and refreshes only the library, in DIR/libspinpark.
END
}

private_apt() {
    tool=$1
    shift
    "$tool" -o Dir::Etc::SourceList="$dir/apt/sources.list" -o Dir::Etc::SourceParts=- \
        -o Dir::State::Lists="$dir/apt/lists" -o Dir::Cache="$dir/apt" "$@"
}

# Asks the system's own mirrors for source, through lists kept under DIR.
download() (
    mkdir -p "$dir/apt/lists/partial"
    cd "$dir/apt" || return
    # shellcheck disable=SC2016 # apt expands these
    apt-get indextargets --no-release-info --format 'deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)' \
        'Created-By: Packages' | sort -u >sources.list
    private_apt apt-get update || echo "going on with the lists that did arrive"
    # A mirror can list a version before it has the files, so the older ones get their turn.
    for version in $(private_apt apt-cache showsrc postgresql-15 | sed -n 's/^Version: //p' | sort -rV); do
        private_apt apt-get source --download-only "postgresql-15=$version" && return
    done
    echo "apt has no source for postgresql-15 here: pass a tarball of PostgreSQL 15"
    return 1
)

debian_tarball() {
    find "$dir/apt" -name 'postgresql-15_*.orig.tar.*' ! -name '*.asc' 2>/dev/null | sort -V | tail -n 1
}

unpack() {
    rm -rf "$1"
    mkdir -p "$1"
    tar -xf "$tarball" -C "$1" --strip-components=1 --no-same-owner ||
        die "cannot unpack $tarball"
    version=$(sed -n "s/^PACKAGE_VERSION='\(.*\)'/\1/p" "$1/configure" 2>/dev/null) || version=
    case $version in
    15.*) ;;
    '') die "$tarball is not PostgreSQL's source" ;;
    *) die "$tarball holds PostgreSQL $version; the adapter knows only version 15" ;;
    esac
}

install_library() {
    if [ "$(cat "$dir/build/libspinpark/source" 2>/dev/null)" != "$here" ]; then
        rm -rf "$dir/build/libspinpark"
        meson setup "$dir/build/libspinpark" "$here/../.." --prefix="$library" --libdir=lib \
            -Dtests=false -Dreport=disabled || return
        echo "$here" >"$dir/build/libspinpark/source"
    fi
    meson install -C "$dir/build/libspinpark"
}

compile() {
    make -C "$1" -j "$(cpus)" && make -C "$1" install &&
        make -C "$1/contrib/pg_stat_statements" install
}

# The edit moves every function, which alone changes a tight query's speed unless they are aligned.
flags='-O2 -falign-functions=64'

configure() (
    cd "$dir/build/$1" || return
    prefix=$dir/$1
    shift
    ./configure --prefix="$prefix" --without-readline --without-zlib CFLAGS="$flags" "$@"
)

# build NAME STAMP [CONFIGURE ARGUMENTS]: STAMP names everything that the build depends on.
build() {
    name=$1 stamp=$2
    shift 2
    if [ "$(cat "$dir/$name/built-from" 2>/dev/null)" = "$stamp" ]; then
        say "$name: already built"
        return
    fi
    rm -f "$dir/$name/built-from"
    tree=$dir/build/$name
    if [ "$(cat "$tree/configured-from" 2>/dev/null)" != "$stamp" ]; then
        unpack "$tree"
        [ "$name" = stock ] ||
            "$here/adapt.sh" "$tree/src/include/storage" "$tree/src/backend/storage/lmgr"
        step "$name: configuring PostgreSQL $version" "$tree.configure.log" configure "$name" "$@"
        echo "$stamp" >"$tree/configured-from"
    fi
    step "$name: compiling, which takes minutes" "$tree.make.log" compile "$tree"
    echo "$stamp" >"$dir/$name/built-from"
}

main() {
    case $#:${1-} in
    *:-h | *:--help) usage && exit ;;
    [12]:[!-]*) ;;
    *) usage >&2 && exit 2 ;;
    esac
    mkdir -p "$1/build"
    dir=$(cd "$1" && pwd)
    library=$dir/libspinpark
    case $dir in
    *[!A-Za-z0-9_./+@-]*) die "PostgreSQL's makefiles cannot take the characters in '$dir'" ;;
    esac
    for tool in cc make meson; do
        command -v $tool >/dev/null || die "$tool is missing: run tools/bootstrap.sh build postgres"
    done

    tarball=${2-$(debian_tarball)}
    if [ $# -eq 1 ] && [ -z "$tarball" ]; then
        command -v apt-get >/dev/null || die "there is no apt here: pass a tarball of PostgreSQL 15"
        step "fetching Debian's source package" "$dir/build/download.log" download
        tarball=$(debian_tarball)
    fi
    [ -f "$tarball" ] || die "no such file: $tarball"
    source="$(cksum <"$tarball") $flags"

    step "installing libspinpark" "$dir/build/libspinpark.log" install_library
    build stock "$source"
    build spinpark "$source $(cat "$here"/s_lock_*.h | cksum)" \
        --with-includes="$library/include" LIBS=-lspinpark \
        LDFLAGS="-L$library/lib -Wl,-rpath,$library/lib"
    say "done; next: $here/check.sh $dir, or $here/compare.sh $dir"
}

main "$@"
