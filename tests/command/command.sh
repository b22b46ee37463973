#!/bin/sh
# Usage: command.sh CASE COMMAND PRELOAD PROGRAM LIBDIR_FROM_BINDIR [STATIC_PROGRAM]
# PROGRAM prints the file that its pthread_spin_lock comes from.
# shellcheck disable=SC2016 # the started shell expands these
spinpark=$(realpath "$2") preload=$(realpath "$3") program=$(realpath "$4") libdir=$5
static_program=${6:+$(realpath "$6")}
# shellcheck source=tests/command/harness.sh
. "$(dirname "$0")/harness.sh"

help_version_and_usage_errors() {
    for arguments in --help 'run --help' 'settings --help'; do
        # shellcheck disable=SC2086
        expect 0 0 "$spinpark" $arguments
        printed '^Usage: spinpark run'
    done
    expect 0 0 "$spinpark" --version
    printed '^spinpark [0-9]+\.[0-9]+\.[0-9]+$'

    attempt "$spinpark"
    [ "$status" -eq 125 ] || wrong "status $status"
    said '^Usage:'
    for arguments in walk --walk 'settings all' run 'run --' 'run --walk true' 'run --set' \
        'run --set ADAPT true' 'run --set =1 true' 'run --report= true'; do
        # shellcheck disable=SC2086
        expect 125 1 "$spinpark" $arguments
        said 'spinpark --help'
    done
    [ ! -w /dev/full ] || expect 125 1 sh -c '"$0" settings >/dev/full' "$spinpark"
}

settings_lists_defaults_and_values_in_force() {
    expect 0 0 env SPINPARK_SPIN_MAX=0.007ms SPINPARK_VERBOSE=1 SPINPARK_REPORT=x "$spinpark" settings
    printed '^SPINPARK_SPIN_MAX +[0-9.]+[num]s +7us +Greatest'
    printed '^SPINPARK_SPINNERS +auto +[1-9]'
    printed '^SPINPARK_REPORT +off +x '
    [ ! -e x ] || wrong "the command wrote a report of its own"
    awk 'length > 100 { exit 1 }' out || wrong "wider than 100 columns"

    expect 125 1 env SPINPARK_STRICT=1 SPINPARK_PARK=futex "$spinpark" settings
    printed '^SPINPARK_PARK +kernel +kernel '
}

run_preloads_and_passes_everything_through() {
    expect 0 0 "$spinpark" run -- "$program"
    printed 'libspinpark-preload\.so$'
    expect 0 0 "$spinpark" run printf '[%s]' 'a b' '' --help --report
    printed '^\[a b\]\[\]\[--help\]\[--report\]$'
    expect 42 0 "$spinpark" run sh -c 'exit 42'
    attempt "$spinpark" run sh -c 'kill -TERM $$'
    [ "$status" -eq 143 ] || wrong "status $status"
    expect 0 0 sh -c 'echo $$; exec "$0" run sh -c "echo \$\$"' "$spinpark"
    [ "$(uniq out | wc -l)" -eq 1 ] || wrong "the program is another process"
}

a_program_that_cannot_start_has_envs_statuses() {
    touch plain
    expect 127 1 env PATH="$work" "$spinpark" run no-such-program
    said 'no-such-program: No such file'
    expect 126 1 "$spinpark" run ./plain
    expect 126 1 "$spinpark" run "$work"
}

an_existing_preload_stays_first() {
    expect 0 0 env LD_PRELOAD=libc.so.6 "$spinpark" run "$spinpark" run printenv LD_PRELOAD
    [ "$(cat out)" = "libc.so.6:$preload" ] || wrong "LD_PRELOAD is wrong"
}

set_overrides_the_environment() {
    expect 0 3 env SPINPARK_PARK=bad "$spinpark" run --set spin_max='7 us' --set=SPINPARK_PARK=sleep \
        --set VERBOSE=1 -- "$program"
    said 'SPIN_MAX=7us .*PARK=sleep'
}

a_bad_setting_is_refused_before_starting() {
    expect 125 2 "$spinpark" run --set SPIN_MAX=20 echo started
    said 'SPINPARK_SPIN_MAX="20" has no unit'
    printed_nothing
    expect 125 1 "$spinpark" run --set SPINMAX=1us echo started
    said 'did you mean SPINPARK_SPIN_MAX'
    expect 125 2 env SPINPARK_ADAPT=maybe "$spinpark" run echo started
    expect 125 2 "$spinpark" run --set SPIN_MIN=2ms --set SPIN_MAX=1ms echo started
    printed_nothing
}

a_report_path_survives_a_change_of_directory() {
    mkdir '100%p'
    cd '100%p' || exit
    attempt "$spinpark" run --report='r-%p.json' printenv SPINPARK_REPORT
    [ "$(cat ../out)" = "$work/100%%p/r-%p.json" ] || wrong "the path is wrong"
    attempt "$spinpark" run --report printenv SPINPARK_REPORT
    printed '^stderr$'
    attempt "$spinpark" run --report=off printenv SPINPARK_REPORT
    printed '^off$'
}

it_finds_the_preload_under_any_prefix() {
    for prefix in plain 'with space' 'with:colon' 'with $LIB; and more'; do
        bin=$work/$prefix/deep/enough/bin
        mkdir -p "$bin/$libdir"
        cp "$spinpark" "$bin"
        ln -sf "$bin/spinpark" linked
        expect 125 1 ./linked run true
        said 'cannot find libspinpark-preload.so in '

        cp "$preload" "$bin/$libdir"
        expect 0 0 env PATH="$work:$PATH" linked run sh -c 'cd / && "$0"' "$program"
        printed 'libspinpark-preload\.so$'
    done
}

it_warns_of_a_static_program_however_reached() {
    [ -n "$static_program" ] || exit 77
    mkdir bin directory directory/static
    cp "$static_program" bin/static
    printf '#! %s argument\n' "$work/bin/static" >inner
    printf '#!%s\n' "$work/inner" >outer
    printf '#!/bin/sh\n' >ordinary
    chmod +x inner outer ordinary

    for name in bin/static static ./outer outer; do
        expect 0 1 env PATH="$work/directory:$work/bin:" "$spinpark" run "$name"
        said 'cannot take effect: .*bin/static is statically linked'
    done
    expect 0 0 "$spinpark" run ./ordinary
}

it_warns_of_a_set_id_program() {
    cp "$program" set-id
    chmod u+s set-id
    attempt "$spinpark" run ./set-id
    said 'set-id is set-user-ID.* only for its owner'
    if chown 65534 set-id 2>/dev/null && chmod u+s set-id; then
        attempt "$spinpark" run ./set-id
        said 'cannot take effect: ./set-id is set-user-ID'
    fi
}

a_program_under_address_sanitizer_starts() {
    echo 'int main(void) { return 3; }' | cc -fsanitize=address -xc -o checked - 2>/dev/null || exit 77
    export ASAN_OPTIONS=detect_leaks=0
    attempt setarch -R ./checked
    [ "$status" -eq 3 ] || exit 77
    expect 3 0 setarch -R "$spinpark" run ./checked
    expect 3 0 setarch -R "$spinpark" run sh -c './checked; exit'
}

only_the_first_process_reports_that_it_never_waited() {
    [ -e "${preload%/*}/libspinpark-report.so" ] || exit 77
    expect 0 1 "$spinpark" run --report "$program"
    said 'waited 0 times'
    attempt "$spinpark" run --report sh -c 'echo "[$({ "$0" & } 2>&1 >/dev/null)]"' "$program"
    printed '^\[\]$'
}

it_warns_of_another_word_size() {
    # The beginning of an ELF file, with the class that the real program does not have.
    class=$(od -An -tu1 -j4 -N1 "$program")
    printf '%b\n' "\\0177ELF\\000$((3 - class))" >other
    chmod +x other
    attempt "$spinpark" run ./other
    said 'cannot take effect: ./other is a (32|64)-bit program'
}

"$1"
