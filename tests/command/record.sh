#!/bin/sh
# Usage: record.sh CASE COMMAND SCENES
# The other programs to record lie beside SCENES, which scenes.c describes.
# shellcheck disable=SC2016 # jq and the started shell expand these
# shellcheck source=tests/command/recording.sh
. "$(dirname "$0")/recording.sh"

test_each_kind_of_lock_has_its_holder_and_its_waiter() {
    need_lines
    for scene in 'mutex:pthread mutex' 'writer:pthread rwlock' 'reader:pthread rwlock' \
        'spinlock:pthread spinlock' native:spinpark; do
        name=${scene%:*}
        record 0 "$scenes" "$name" "$name" "$name"
        holds "[.locks[] | [.kind, .replaced, .contended]] == [[\"${scene#*:}\", false, 3]]"
        holds '.locks[0] | ([.holders, .waiters] | map(map(.wait_ns) | add)) ==
            [.total_wait_ns, .total_wait_ns] and (.symbol | startswith("the_"))'
        blames "hog_$name"
        said "waited in +100%  victim_$name  scenes.c:[0-9]+"
    done
}

test_replace_puts_spinpark_in_place_and_counts_each_wait_once() {
    need_lines
    for park in kernel never; do
        record 0 --replace --set PARK=$park "$scenes" spinlock spinlock
        holds '[.locks[] | [.kind, .replaced, .contended]] == [["pthread spinlock", true, 2]]'
        blames hog_spinlock
    done
    record 0 --replace "$scenes" mutex writer
    holds '.totals.contended == 2'
}

test_the_holder_is_blamed_however_it_releases() {
    for scene in thread queue condition timeouts; do
        record 0 "$scenes" $scene
        blames hog_$scene
    done
    holds '.totals | .timeouts == 20000 and .contended == 0'
    record 0 "$scenes" bustle queue
    blames hog_queue
    said '^advice: hog_queue holds lock 1 '
}

test_first_waits_that_begin_together_all_see_their_holder() {
    record 0 "$scenes" stampede
    holds '[.locks[].holders[].stack] | length > 0 and all(length > 0)'
}

test_wrappers_are_skipped() {
    need_lines
    record 0 "$scenes" wrapped
    blames hog_wrapped
    said 'waited in +100%  victim_wrapped .* via table_lock'
    record 0 "$scenes" first
    blames hog_first
    record 0 "$scenes" first second mutex
    holds '.locks[0].wrappers | sort == ["begin", "end"]'
    for name in first second; do
        said "%  hog_$name .* via end"
        said "%  victim_$name .* via begin"
    done

    # Of spinpark's own locks it is only known that every stack goes through them.
    jq '.locks[0] |= (.kind = "spinpark" | .wrappers = [] | (.holders, .waiters) |=
        map(select(.stack[0].function | IN("begin", "end"))))' spinpark.json >native.json
    expect 0 0 "$spinpark" report native.json
    printed '%  hog_second .* via end'
    printed '%  victim_second .* via begin'
}

test_cxx_names_are_whole_with_lines_and_inlined_frames() {
    need_lines
    source=$here/culprit.cpp
    for program in "$programs/culprit" "$programs/culprit_unoptimised"; do
        [ -x "$program" ] || exit 77
        record 0 "$program"
        said '^ 1  shop::inventory\+0x'
        blames 'shop::Inventory<long>::recount'
        said "recount  culprit.cpp:$(sed -n '/the release/=' "$source")\$"
        said "%  shop::Inventory<long>::sell_an.*_any_column  culprit.cpp:$(sed -n '/the wait/=' "$source")\$"
        holds '.locks[0].holders[0].stack | any(.inlined and (.function | test("recount\\(")))'
    done
}

test_a_separate_debug_file_is_found() {
    need_lines
    cp "$scenes" stripped
    objcopy --only-keep-debug stripped stripped.debug
    objcopy --strip-all --add-gnu-debuglink=stripped.debug stripped
    record 0 ./stripped mutex
    said 'hog_mutex  scenes.c:'
    rm stripped.debug
    record 0 ./stripped mutex
    said 'held by +[0-9]+%  stripped\+0x'
    jq -r '.locks[0].sites[0].offset' spinpark.json | addr2line -f -e "$scenes" | grep -q victim_mutex ||
        wrong "addr2line does not take the offset"

    # No name is better than a wrong one.
    cp "$scenes" replaced
    record 0 sh -c './replaced mutex && cp --remove-destination /bin/sh replaced'
    holds '.locks[0].sites[0].function as $name |
        $name == "victim_mutex" or ($name == null and any(.missing_modules[]; endswith("/replaced")))'
}

test_a_heap_lock_is_known_by_where_it_was_initialised() {
    record 0 "$scenes" make heap destroy make heap destroy make heap
    said 'initialised in +make_heap_mutex'
    holds '[.locks[] | [.state, .count, .contended, .initialised_at[0].function]] ==
        [["live", 3, 3, "make_heap_mutex"]]'
    holds 'all(.locks[]; .holders[0].stack[0].function == "hog_heap")'
}

test_no_death_loses_the_report() {
    record 137 "$scenes" mutex kill
    blames hog_mutex
    record 139 "$scenes" mutex crash
    holds '.totals.contended == 1'
}

test_forks_execs_and_daemons_make_one_table() {
    record 0 "$scenes" mutex fork mutex exec mutex
    holds '[.locks[] | [.contended, (.pids | length)]] == [[9, 4]] and
        .processes.followed == 4 and .processes.not_followed == 0'
    record 7 "$scenes" daemon mutex exec mutex
    holds '.totals.contended == 2'
    [ "$(grep -c ' waited [0-9]' err)" = 1 ] || wrong "not one table"
}

test_a_holder_in_another_process_is_blamed_for_shared_locks_only() {
    for name in mutex rwlock spinlock native; do
        record 0 "$scenes" shared_$name
        holds '[.locks[] | [.contended, (.pids | length)]] == [[1, 2]]'
        blames hog_shared_$name
    done
    record 0 --replace "$scenes" shared_spinlock
    blames hog_shared_spinlock
    record 0 "$scenes" make bystander
    holds '[.locks[] | [.contended, (.pids | length)]] == [[1, 1]]'
}

test_a_change_of_user_or_root_loses_nothing() {
    record 0 "$scenes" chroot setuid mutex
    blames hog_mutex

    # Another user must be able to load all of it.
    mkdir tools lib
    cp "$spinpark" "$scenes" tools
    cp -P "${spinpark%/*}"/../lib/libspinpark-*.so lib
    chmod -R a+rX .
    spinpark=$work/tools/spinpark
    record 0 tools/scenes setuid exec mutex
    holds '.totals.contended == 1 and .processes.not_followed == 0'

    # Without the secret, that user cannot join.
    record 0 sh -c \
        '_SPINPARK_RECORDING=${_SPINPARK_RECORDING%?}x exec tools/scenes setuid exec mutex'
    holds '.totals.contended == 0 and .processes.not_followed == 1'
}

test_signals_are_passed_on() {
    start_recording mutex
    kill -TERM "$recorder"
    await_recorder 143
    holds 'any(.locks[]; .symbol == "the_mutex")'

    rm ready
    start_recording daemon mutex
    daemon=$(cat ready)
    kill -TERM "$recorder"
    await_recorder 7
    holds 'any(.locks[]; .symbol == "the_mutex")'
    await test ! -e "/proc/$daemon/fd/0"
}

test_a_second_interrupt_ends_the_recording_of_a_deaf_program() {
    start_recording ignore mutex
    kill -TERM "$recorder"
    await sh -c 'kill -TERM "$0" 2>/dev/null; [ -e spinpark.json ]' "$recorder"
    await_recorder 143
    said 'some processes still ran'
}

socket_of() { tr '\0' '\n' <"/proc/$1/environ" | grep -o '/tmp/\.spinpark-[0-9a-f]*'; }

test_the_socket_of_a_killed_recording_is_cleared_away_and_no_other() {
    start_recording mutex
    program=$(cat ready) && socket=$(socket_of "$program")
    touch -d '1 minute ago' "$socket"
    record 0 -o other.json true
    [ -S "$socket" ] || wrong "a live socket has gone"
    kill -KILL "$recorder" "$program"
    wait "$recorder" || true
    record 0 -o other.json true
    [ ! -e "$socket" ] || wrong "the socket is still there"
}

test_a_pipeline_loses_nothing() {
    attempt sh -c '{ "$0" record sh -c "$1 mutex; exec yes"; echo $? >status; } 2>&1 | head -n 1' \
        "$spinpark" "$scenes"
    [ "$(cat status)" = 141 ] || wrong "status $(cat status)"
    holds '.totals.contended == 1'
    attempt sh -c '"$0" record -o /dev/stdout "$1" mutex | jq .totals.contended' "$spinpark" "$scenes"
    printed '^1$'
    attempt sh -c '"$0" record "$1" mutex mutex <&- >&- 2>&-' "$spinpark" "$scenes"
    holds '.totals.contended == 2'
}

test_the_program_gains_no_thread_handler_or_descriptor() {
    probe='grep -E "^(Threads|Sig(Blk|Ign|Cgt))" /proc/self/status; ls /proc/self/fd'
    sh -c "$probe" >plain
    record 0 sh -c "$probe"
    cmp -s plain out || wrong "it differs from: $(cat plain)"
}

test_a_bad_output_path_is_refused_first() {
    mkdir directory
    mkfifo unread
    ln -s nowhere dangling
    for path in missing/report.json directory missing/ unread dangling /proc/report.json; do
        expect 125 1 "$spinpark" record -o $path echo started
        said "cannot save the report in $path: "
        printed_nothing
    done

    echo earlier >spinpark.json
    expect 127 1 "$spinpark" record ./missing
    attempt sh -c 'ulimit -f 60000; exec "$0" record sh -c "prlimit --pid \$PPID --fsize=200"' "$spinpark"
    [ "$status" -eq 125 ] || wrong "status $status"
    [ "$(cat spinpark.json)" = earlier ] || wrong "the earlier report is lost"
    [ -z "$(find . -name '.spinpark*')" ] || wrong "a draft is left"
}

test_silence_is_explained() {
    record 3 sh -c 'exit 3'
    said 'waited 0 times'
    said '^not seen: .*futex.*RTLD_DEEPBIND'
    holds '.locks == [] and .processes.followed == 1'

    record 0 sh -c 'env -i /bin/true; true'
    said 'could not follow 1 process'
    said '^    /bin/true \(pid [0-9]+\)'
    [ -x "$programs/static" ] || exit 77
    record 0 "$programs/static"
    said 'is statically linked'
    said 'no process could be watched'
    holds '.processes.not_followed_programs[0].program | endswith("/static")'
}

test_a_scribbling_program_harms_neither_itself_nor_the_command() {
    record 0 "$scenes" mutex bustle scribble mutex writer make heap destroy
    for format in table json folded svg; do
        expect 0 0 "$spinpark" report --format=$format spinpark.json
    done
}

test_libcs_locks_behave_as_they_do_plain() {
    expect 0 0 "$programs/unchanged"
    record 0 "$programs/unchanged"
    holds '.processes.not_followed_programs | map(.program) == ["/bin/sh"]'
}

test_recording_is_safe_in_malloc_and_in_handlers() {
    record 0 "$programs/spinning_malloc"
    holds 'any(.locks[]; .symbol == "inner_lock")'
    record 0 --replace "$programs/exiting_threads"
    jemalloc=$(PATH=$PATH:/sbin ldconfig -p | sed -n 's/.*libjemalloc.so.2 .*=> //p' | head -n 1)
    record 0 sh -c 'LD_PRELOAD="$0 $LD_PRELOAD" exec "$1" fork mutex' "$jemalloc" "$scenes"
    holds '[.locks[] | select(.symbol == "the_mutex").contended] == [4]'
}

test_the_programs_own_report_works_beside_it() {
    record 0 --set REPORT=own.json "$scenes" native mutex
    holds '.totals.contended == 2'
    mv own.json spinpark.json
    holds '[.locks[].symbol] == ["the_native"]'
}

test_top_shows_the_last_second() {
    start_recording queue
    attempt "$spinpark" top --once "$recorder"
    rm ready
    printed '^ 1  the_rwlock +pthread rwlock'
    printed 'held by .*%  hog_writer'
    ! grep -q the_mutex out || wrong "it shows earlier waits"
    await_recorder 0

    expect 125 1 "$spinpark" top --once "$recorder"
    expect 125 1 "$spinpark" top 12x
}

"test_$1"
