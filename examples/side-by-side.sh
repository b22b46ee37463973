# shellcheck shell=sh
# Shared by the scripts that run a program with and without the preload. They set $root.

fail() {
    printf '%s: %s\n' "${0##*/}" "$*" >&2
    exit 1
}

# Builds the given Meson targets in $build, and sets $preload.
build_targets() {
    : "${root:?}" "${build:=$root/build-demo}"
    "$root/tools/bootstrap.sh" build
    echo "Building in $build" >&2
    mkdir -p "$build"
    build=$(cd "$build" && pwd)
    if ! {
        { [ -f "$build/build.ninja" ] || meson setup -Dtests=false "$build" "$root"; } &&
            ninja -C "$build" build.ninja && # an old build directory may not know the targets
            meson compile -C "$build" "$@"
    } >"$build/side-by-side.log" 2>&1; then
        cat "$build/side-by-side.log" >&2
        fail "the build failed"
    fi
    preload=$build/lib/libspinpark-preload.so
    case $preload in *[\ :]*) fail "LD_PRELOAD cannot take a blank or a colon: use --build DIR" ;; esac
}

# The median of the numbers on standard input.
median() {
    LC_ALL=C sort -g | awk '{ v[NR] = $1 } END { print (v[int((NR + 1) / 2)] + v[int(NR / 2) + 1]) / 2 }'
}
