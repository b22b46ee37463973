#!/bin/sh
# Usage: start.sh CASE STATIC_PROBE SHARED_PROBE HOST LIBRARY [PRELOAD]
# What the library does with the environment when a program starts, and what it says at exit.
probe=$(realpath "$2") shared_probe=$(realpath "$3") host=$(realpath "$4") library=$(realpath "$5")
preload=${6:+$(realpath "$6")}
# shellcheck source=tests/command/harness.sh
. "$(dirname "$0")/../command/harness.sh"

good_values_are_silent() {
    expect 0 0 "$probe"
    expect 0 0 env LC_ALL=de_DE.UTF-8 SPINPARK_STRICT=yes SPINPARK_SPIN_MAX='"0.02 ms"' \
        SPINPARK_PARK="$(printf 'Sleep\r')" SPINPARK_ADAPT= SPINPARK_NONSENSE= \
        SPINPARKING=1 spinpark_DIR=/x "$probe"
}

verbose_prints_settings_and_counters() {
    expect 0 3 env SPINPARK_VERBOSE=1 SPINPARK_SPIN_MAX=0.02ms SPINPARK_PARK=sleep "$probe"
    said '^spinpark: start pid=[0-9]+ version=[0-9.]+ arch=[^ ]+ backend=[^ ]+$'
    said '^spinpark: settings pid=[0-9]+ .* SPIN_MAX=20us .* SPINNERS=[1-9].* PARK=sleep '
    counters='contended=0 spin_wins=0 parks=[0-9]+ wakes=[0-9]+ rescues=0'
    said "^spinpark: counters pid=[0-9]+ $counters timeouts=1\$"

    # The child starts from no counts, and so has nothing to say.
    expect 0 3 env SPINPARK_VERBOSE=1 "$probe" fork
}

a_static_link_starts_before_the_programs_constructors() {
    expect 0 4 env SPINPARK_VERBOSE=1 PROBE_ORDER=1 "$probe"
    [ "$(sed -n 3p err)" = constructor ] || wrong "the program's constructor ran first"
}

a_bad_value_gets_one_line_and_the_default() {
    expect 0 3 env SPINPARK_VERBOSE=1 "$probe"
    default=$(sed -n 's/.* SPIN_MAX=\([^ ]*\).*/\1/p' err)
    for value in 20 -1us 99999999999999999999s "$(printf %09000d 1)us" "$(printf 'a\nb%%n')"; do
        expect 0 4 env SPINPARK_VERBOSE=1 SPINPARK_SPIN_MAX="$value" "$probe"
        said "^spinpark: SPINPARK_SPIN_MAX=.* it accepts a time .*; the default is $default\$"
        said " SPIN_MAX=$default "
    done
    expect 0 2 env SPINPARK_PARK=futex SPINPARK_ADAPT=2 "$probe"
    said 'SPINPARK_PARK="futex" .* kernel, sleep or never'
}

an_unknown_name_gets_a_suggestion() {
    for name in SPINMAX MAX_SPIN spin_max; do
        expect 0 1 env "SPINPARK_$name=1us" "$probe"
        said "SPINPARK_$name is not a setting; did you mean SPINPARK_SPIN_MAX\\?"
    done
}

settings_at_odds_get_a_line() {
    expect 0 4 env SPINPARK_VERBOSE=1 SPINPARK_SPIN_MIN=2ms SPINPARK_SPIN_MAX=1ms "$probe"
    said 'the maximum wins'
    said 'SPIN_MIN=1ms SPIN_MAX=1ms'
    expect 0 0 env SPINPARK_SPIN_MAX=0 "$probe"
    expect 0 0 env SPINPARK_SPIN_MIN=1s "$probe"
    expect 0 1 env SPINPARK_REPORT_EVERY=1s "$probe"
    said 'until SPINPARK_REPORT is set'
}

strict_ends_the_program() {
    for bad in SPINPARK_SPIN_MAX=20 SPINPARK_SPINMAX=1us; do
        expect 1 2 env SPINPARK_STRICT=1 "$bad" "$probe"
        expect 1 2 env "$bad" SPINPARK_STRICT=1 "$shared_probe"
        printed_nothing
    done
}

a_set_id_program_ignores_the_environment() {
    cp "$probe" set-id
    # A user who is not root can give a file only to another of their own groups.
    for group in $(id -G) 65534; do
        if [ "$group" != "$(id -g)" ] && chgrp "$group" set-id 2>/dev/null; then
            chmod g+s set-id
        fi
    done
    attempt ./set-id is-set-id
    [ "$status" -eq 0 ] || exit 77
    expect 0 0 env SPINPARK_VERBOSE=1 SPINPARK_STRICT=1 SPINPARK_SPIN_MAX=20 ./set-id
}

only_one_copy_speaks_under_the_preload() {
    [ -n "$preload" ] || exit 77
    set -- SPINPARK_VERBOSE=1 SPINPARK_ADAPT=2 SPINPARK_SPIN_MAX=7us
    expect 0 4 env "$@" LD_PRELOAD="$preload" "$shared_probe"
    said 'timeouts=1$'
    # A program that exports its own static copy still leaves the preload its pthread spinlocks.
    expect 0 8 env "$@" LD_PRELOAD="$preload" "$probe"
    expect 0 4 env "$@" LD_PRELOAD="$preload" "$host" "$library"
    printed '^7us$'
    attempt env "$@" LD_PRELOAD="$preload" "$host" "$library" deep
    printed '^7us$'
}

a_plugin_can_load_and_unload_it() {
    expect 0 3 env SPINPARK_VERBOSE=1 SPINPARK_SPIN_MAX=7us "$host" "$library"
    printed '^7us$'
}

"$1"
