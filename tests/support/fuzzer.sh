# shellcheck shell=sh
# For scripts that build a fuzzer and run it, in a scratch directory. They set $root.
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work" || exit

# Makes ./fuzz.
build() {
    clang -g -O1 -w -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all -o fuzz \
        -I. -I"${root:?}/arch" -I"$root/lib" -I"$root/tests/support" "$@"
}

echo 'int LLVMFuzzerTestOneInput(const char *d, unsigned long n) { return 0; }' >probe.c
if ! build probe.c 2>/dev/null; then
    echo "skipped: needs Clang with libFuzzer" >&2
    exit 77
fi
