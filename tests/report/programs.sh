#!/bin/sh
# Whole programs, with the report asked for in the environment: programs.sh CASE PROGRAM MODULE
set -eu
export LC_ALL=C
unset LD_LIBRARY_PATH # Meson points it at the module

program=$(realpath "$2")
module=$(realpath "$3")
preload=${module%/*}/libspinpark-preload.so
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

fail() {
    echo "failed: $*" >&2
    tail -n 40 ./*.json errors >&2 || true
    exit 1
}

expect() { # JQ-EXPRESSION
    [ "$(jq "$1" report.json)" = true ] || fail "$1"
}

expect_one_line() { # PATTERN
    if [ "$(wc -l <errors)" != 1 ] || ! grep -q "$1" errors; then
        fail "one line with '$1'"
    fi
}

loaded_only_when_asked_for() {
    LD_PRELOAD=$preload cat /proc/self/maps >maps 2>errors
    if grep -E 'spinpark-report|urcu' maps || [ -s errors ]; then
        fail "nothing is loaded or said"
    fi
    SPINPARK_REPORT=report.json LD_PRELOAD=$preload cat /proc/self/maps >maps
    grep -q "$module" maps || fail "the module is found beside the library"
    expect '.locks == []'
}

found_beside_a_statically_linked_program() {
    cp "$program" "$module" .
    SPINPARK_REPORT=report.json PATH=$work:$PATH "${program##*/}"
    expect '.locks | map(.name) == ["native"]'

    # A request starts the recording too.
    "./${program##*/}" report.json
    expect '.locks == []'
}

two_copies_give_one_report() {
    cp "$program" "$module" .
    SPINPARK_REPORT=stderr LD_PRELOAD=$preload "./${program##*/}" 2>errors
    [ "$(grep -c ' waited [0-9]' errors)" = 1 ] || fail "one report"
    grep -q ' native ' errors || fail "the linked copy's lock"
    grep -q ' posix_lock ' errors || fail "the preloaded copy's lock"
}

says_what_is_missing() {
    cp "$program" "$preload" .
    program=./${program##*/}
    status=0
    "$program" stderr 2>errors || status=$?
    [ "$status" != 0 ] || exit 77 # an installed module was found
    expect_one_line 'needs libspinpark-report.so.*liburcu'
    SPINPARK_REPORT=stderr "$program" 2>errors
    expect_one_line 'needs libspinpark-report.so.*liburcu'

    sed 's/liburcu-cds\.so/liburcu-not.so/' "$module" >libspinpark-report.so
    SPINPARK_REPORT=stderr "$program" 2>errors
    expect_one_line 'liburcu-not.so'

    sed 's/report_interface_2/report_interface_0/' "$module" >libspinpark-report.so
    SPINPARK_REPORT=stderr "$program" 2>errors
    expect_one_line 'another release'

    cp "$module" .
    truncate -s 100 libspinpark-report.so
    SPINPARK_REPORT=stderr "$program" 2>errors
    expect_one_line 'does not load: .*cannot read file data'
}

it_loads_after_static_thread_local_storage_is_used_up() {
    for size in 1024 64 8; do
        for copy in $(seq 16); do
            cp "${program%/*}/libtls_$size.so" "$size-$copy.so"
            set -- "$@" "./$size-$copy.so"
        done
    done
    "$program" "$@"
    expect '.locks == []'
}

the_program_is_named_however_it_was_started() {
    loader=$(readelf -l "$program" | sed -n 's/.*interpreter: \(.*\)]/\1/p')
    cp "$program" "$module" .
    SPINPARK_REPORT=report.json LD_PRELOAD=$preload "$loader" "./${program##*/}"
    expect ".program == \"$(pwd -P)/${program##*/}\" and .program == .locks[0].sites[0].module and
        any(.locks[].sites[]; .function == \"wait_for_posix_lock\")"
}

an_idle_child_says_nothing_and_leaves_no_file() {
    # shellcheck disable=SC2016 # the started shell expands these
    script='echo "[$(env true 2>&1)]"; "$0"; env true; exit 0'
    SPINPARK_REPORT=stderr LD_PRELOAD=$preload sh -c "$script" "$program" >out 2>errors
    [ "$(cat out)" = '[]' ] || fail "a child printed: $(cat out)"
    [ "$(grep ' waited [0-9]' errors | grep -vc '^spinpark: [a-z]*sh ')" = 1 ] || fail "one report"

    SPINPARK_REPORT=%p.json LD_PRELOAD=$preload sh -c "$script" "$program" >out
    [ "$(jq -s 'map(select(.program | test("sh$") | not)) | length' ./*.json)" = 1 ] ||
        fail "one file"
    SPINPARK_REPORT=report.json LD_PRELOAD=$preload sh -c "$script" "$program" >out
    expect '.totals.timeouts == 1'
}

a_report_goes_to_the_first_stderr_or_nowhere() {
    for destination in stderr /dev/stderr missing/report; do
        SPINPARK_REPORT=$destination "$program" 2>errors
        grep -Eq 'waited 1 time|cannot write' errors || fail "$destination is lost"
        [ ! -s data ] || fail "$destination went into the program's file"
        SPINPARK_REPORT=$destination "$program" everywhere 2>errors
        [ ! -s data ] || fail "$destination went into the program's file on another descriptor"
    done
}

a_handler_waits_while_its_thread_exits() {
    timeout -s KILL 25 env SPINPARK_REPORT=report.json LD_PRELOAD="$preload" "$program"
    expect '.dropped.waits == 0 and all(.locks[]; .symbol == "handlers_lock")'
}

a_fully_static_program_says_so() {
    SPINPARK_REPORT=stderr "$program" 2>errors
    expect_one_line 'fully static'
}

a_malloc_that_takes_spinlocks() {
    for every in never 1ms; do
        rm -f report.json
        timeout -s KILL 25 env SPINPARK_REPORT=report.json SPINPARK_REPORT_EVERY=$every \
            LD_PRELOAD="$preload" "$program"
        expect 'any(.locks[]; .symbol == "inner_lock" and .contended > 0)'
    done
}

a_program_that_uses_liburcu() {
    timeout -s KILL 25 env SPINPARK_REPORT=report.json "$program"
    expect '.totals.timeouts == 3 and .dropped.waits == 0'
}

"$1"
