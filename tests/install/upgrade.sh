#!/bin/sh
# usage: upgrade.sh CASE VERSION LIBRARY COMMAND
#
# What was built against the first release, or written by it, works with today's VERSION. The
# preload and the recorder lie beside LIBRARY.
. "$(dirname "$0")/common.sh"
need cc git meson flock

version=$2 spinpark=$(realpath "$4")
today=$(cd "$(dirname "$3")" && pwd)
old=$(first_release "$3")
examples=$old/source/examples tests=$old/source/tests
unset LD_LIBRARY_PATH
cd "$scratch"

# These cases count the sleeps of that release's waiting policy, which it did not promise.
MECHANISMS='first_sleep_ends_unwoken_where_spinning_pays first_sleep_lasts_where_nobody_spins
    parked_waiter_does_not_poll distant_deadlines_neither_overflow_nor_poll'

# With nothing of today's. No search path is built in, so each run chooses its library.
build() { # COMPILER PROGRAM ARGUMENT...
    compiler=$1 program=$2 && shift 2
    run "$compiler" -O1 -D_GNU_SOURCE -pthread -I"$old/include" -I"$tests/support" -L"$old/lib" \
        -o "$program" "$@"
}

linked() { # DIRECTORY COMMAND...
    directory=$1 && shift
    run timeout 60 env LD_LIBRARY_PATH="$directory" "$@"
}

preloaded() { # DIRECTORY COMMAND...
    directory=$1 && shift
    run timeout 60 env LD_PRELOAD="$directory/libspinpark-preload.so" "$@"
}

pass_their_cases() { # linked|preloaded SOURCE...
    way=$1 && shift
    case $way in
    linked) build cc cases "$tests/support/cases.c" "$@" -lspinpark ;;
    *) build cc cases "$tests/support/cases.c" "$@" -DSUBJECT_PRELOADED -ldl ;;
    esac
    names=$(sed -n 's/^TEST(\(.*\))$/\1/p' "$@")
    [ -n "$names" ] || fail "found no cases in $*"
    for name in $names; do
        echo "$MECHANISMS" | grep -qw "$name" && continue
        "$way" "$today" sh -c "./cases $name || [ \$? = 77 ]" # which is a skip
    done
}

test_examples() {
    build cc link "$examples/link.c" -lspinpark
    linked "$today" ./link
    printed "^sold 800000 on spinpark $version\$"

    build cc tune "$examples/tune.c" -lspinpark
    linked "$today" SPINPARK_SPIN_MAX=20us SPINPARK_STRICT=on ./tune
    printed 'SPIN_MAX is 20us$'
    printed 'FAIR_AFTER is 5ms$'

    # Today's preload stands in for the old library that the program also loads.
    preloaded "$today" LD_LIBRARY_PATH="$old/lib" ./link
    printed "on spinpark $version\$"
}

test_lock_tests() {
    pass_their_cases linked "$tests/lock/basics.c" "$tests/lock/exclusion.c" \
        "$tests/lock/ordering.c" "$tests/lock/parking.c" "$tests/lock/stats.c" "$tests/lock/timed.c"
}

test_stuck_tests() {
    pass_their_cases linked "$tests/stuck/stuck.c"
    pass_their_cases preloaded "$tests/stuck/stuck.c"
}

test_preload_tests() {
    pass_their_cases preloaded "$tests/dropin/libc_encoding.c" "$tests/dropin/signals.c" \
        "$tests/dropin/program.c"
}

test_cxx_tests() {
    need c++
    build c++ mutex "$tests/cxx/mutex.cpp" -lspinpark
    linked "$today" ./mutex
}

test_stored_locks() {
    build cc linked "$here/stored.c" -lspinpark
    build cc preloaded "$here/stored.c" -DSUBJECT_PRELOADED -ldl
    for way in linked preloaded; do
        $way "$old/lib" ./$way $way.locks leave
        printed '^1\.0\.0$'
        $way "$today" ./$way $way.locks resume
        printed "^$version\$"
    done
}

need_recorders() {
    for directory in "$old/lib" "$today"; do
        [ -f "$directory/libspinpark-report.so" ] || skip "needs liburcu"
    done
}

test_saved_reports() {
    need_recorders
    need jq
    pkg-config --exists jansson || skip "needs Jansson"
    build cc server "$examples/preload.c"
    preloaded "$old/lib" SPINPARK_REPORT=old.json ./server
    run jq -e '.spinpark == "1.0.0"' old.json

    run "$spinpark" report old.json
    printed '^spinpark: server \(pid [0-9]+\) waited 1 time,'
    printed '^ 1  lock '
    printed 'waited in +100%  reader '
    run "$spinpark" report --format=folded old.json
    printed "^lock;reader $(jq .totals.total_wait_ns old.json)\$"
    run "$spinpark" report --format=svg old.json
    printed '<title>reader: '
    "$spinpark" report --format=json old.json >new.json
    run jq -e --slurp '.[0] == .[1]' old.json new.json
}

"test_$1"
