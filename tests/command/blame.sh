#!/bin/sh
# Who gets the blame, and what is advised. The arguments are those of recording.sh.
# shellcheck disable=SC2016 # jq and the started shell expand these
# shellcheck source=tests/command/recording.sh
. "$(dirname "$0")/recording.sh"
hard=$programs/hard_scenes

test_semaphores_and_c11_mutexes_are_locks() {
    for scene in semaphore:semaphore 'c11:pthread mutex'; do
        name=${scene%:*}
        record 0 "$hard" "$name" "$name"
        holds "[.locks[] | [.symbol, .kind, .contended]] == [[\"the_$name\", \"${scene#*:}\", 2]]"
        blames "hog_$name"
        said '^not seen: '
    done
}

test_a_semaphore_that_only_signals_is_no_lock() {
    record 0 "$hard" signals
    holds '.locks == []'
}

test_retaking_a_mutex_counts_and_sleeping_on_the_condition_does_not() {
    for how in -- --replace; do
        began=$(date +%s%N)
        record 0 $how "$hard" retaking
        holds ".locks[0] | .symbol == \"the_mutex\" and .total_wait_ns >= 50e6 and
            .total_wait_ns < $(($(date +%s%N) - began)) - 200e6"
        blames hog_retaking
        said 'waited in +100%  victim_retaking'
    done
}

test_brief_readers_are_not_blamed_for_a_slow_one() {
    for how in -- --replace; do
        record 0 $how "$hard" readers
        blames hog_slow_reader
        holds 'all(.locks[0].holders[]; .stack[0].function != "read_briefly")'
    done
}

test_the_time_to_wake_is_not_blamed_on_whoever_comes_by() {
    record 0 "$hard" slow-waiter
    blames hog_before_slow_waiter
    holds 'all(.locks[0].holders[]; .stack[0].function != "slip_through")'
    record 0 "$hard" slow-sleeper
    holds ".totals | .contended == 1 and .total_wait_ns <= $(cat out)"
}

test_a_family_is_one_row() {
    record 0 "$hard" objects mutex
    holds '[.locks[] | [.count, .contended, .state]] | sort == [[1, 1, "live"], [30, 30, "live"]]'
    said '^    30 locks'
    record 0 "$hard" shards
    holds '[.locks[] | [.count, .contended]] == [[8, 9]]'
    said '8 locks, of which shards.*\+0x[0-9a-f]+ has [0-9]+% of the waiting'
}

test_no_crowd_of_trifles_keeps_a_late_wait_out() {
    for crowd in trifles children; do
        record 0 "$hard" $crowd long
        holds 'any(.locks[]; .symbol == "the_mutex" and .total_wait_ns >= 300e6 and
            .holders[0].stack[0].function == "hog_long")'
        holds '([.locks[].total_wait_ns] | add) + .dropped.wait_ns == .totals.total_wait_ns'
    done
}

test_processes_that_map_a_file_share_its_lock() {
    record 0 sh -c '"$0" map 0 hold-file & "$0" map 7 await-file; wait' "$hard"
    holds '[.locks[] | [.count, .contended, (.pids | length)]] == [[1, 1, 2]]'
    blames hog_file
}

# The waiting while nobody held the lock may go to any holder of its family.
shares_are_true='
    def hog: first(.stack[].function | strings | select(startswith("hog_")));
    .totals.total_wait_ns as $total | [.locks[].holders[]] as $holders |
    (($truth | map(.held) | add) + ($truth | map(.unheld) | add) / 3) as $true_total |
    all($truth[]; .hog as $hog |
        (([$holders[] | select(hog == $hog).wait_ns] | add // 0) / $total) as $share |
        $share >= .held / $true_total - 0.05 and $share <= (.held + .unheld) / $true_total + 0.05)
    and ([.locks[] | [.holders[] | hog[:5]] | unique] | all(length <= 1) and (add | sort == unique))'

# SEEDS=$(seq 200) tries more.
test_each_share_of_a_random_mix_is_within_five_points() {
    for seed in ${SEEDS:-1 2 3 4 5 6}; do
        record 0 "$programs/mixes" "$seed"
        [ "$(jq --slurpfile truth out "$shares_are_true" spinpark.json)" = true ] ||
            wrong "the shares differ from the truth, which is on stdout"
    done
}

test_a_sleeping_holder_is_told_to_move_the_call() {
    record 0 "$programs/causes" asleep
    blames refresh
    said '^    holding .*  refresh: .*% asleep in (clock_)?nanosleep'
    holds '.locks[0].holders[0].holds | .long_hold_ns >= 2e6 and .asleep > .running'
    is_busy || said '^  It sleeps in (clock_)?nanosleep with the lock held'
}

# On a busy machine any holder truly waits for a CPU.
is_busy() {
    [ "$(jq '[.locks[0].holders[].holds | objects] | map(.waiting_for_cpu) as $waited |
        ($waited | add) * 3 > (map(.running + .asleep) | add)' spinpark.json)" = true ]
}

test_a_running_holder_is_told_to_shorten_the_hold() {
    record 0 "$programs/causes" running
    blames refresh
    ! grep -q 'It sleeps\|brief and' err || wrong "the advice is for another cause"
    read -r _ percent_on_cpu <out
    [ "$percent_on_cpu" -lt 90 ] || said '^  It runs for [0-9.]+ms with the lock held'
}

test_a_preempted_holder_is_told_to_run_fewer_threads() {
    record 0 "$programs/causes" preempted
    blames count
    ! grep -q 'It sleeps\|It runs' err || wrong "the advice is for another cause"

    # On a very busy machine the lock hardly changes hands, which is too little to go by.
    [ "$(jq .totals.contended spinpark.json)" -lt 50 ] ||
        said '^  It waits for a CPU with the lock held. Run fewer threads'
}

advice_after() { # JQ-CHANGE-TO-THE-FIRST-LOCK
    jq ".elapsed_ns = 1e9 | .locks[0] |= (.total_wait_ns = 1e9 | .holders = [.holders[0] |
        .wait_ns = 1e9 | .holds = {}] | $1) | (.. | numbers) |= floor" "$here/recorded.json" |
        sed 's/e+09/000000000/' >changed.json
    expect 0 0 "$spinpark" report changed.json
}

gives_no_cure() {
    tail -n 1 out | grep -q '^advice: ' || wrong "it names a cure"
}

test_advice_follows_the_evidence_or_is_withheld() {
    brief='.contended = 50000 | .holders[0].holds.brief_wait_ns = 1e9'
    advice_after "$brief"
    printed 'Try `spinpark run --mutex`' && printed 'Split the lock' && printed 'reader-writer'
    advice_after "$brief | .count = 16 | .replaced = true"
    printed 'more than these 16 locks'
    ! grep -q 'run --mutex' out || wrong "it is replaced already"
    advice_after "$brief | .count = 16 | .hottest.wait_ns = 900000000"
    printed 'Spread the load'
    advice_after "$brief | .p50_ns = 5000000" && printed 'Run fewer threads'
    stalls="$brief | .holders[0].holds.long_wait_ns = 2e9"
    advice_after "$stalls | .p50_ns = 1024" && printed 'brief and frequent'
    advice_after "$stalls | .p50_ns = 5000000" && gives_no_cure
    advice_after "$brief | .contended = 20" && gives_no_cure

    long='.holders[0].holds = {long_wait_ns: 1e9, long_hold_ns: 5000000} +'
    advice_after "$long {waiting_for_cpu: 20}" && printed 'Run fewer threads'
    advice_after "$long {asleep: 2}" && gives_no_cure
    advice_after "$long {asleep: 10, running: 10}" && gives_no_cure
    expect 0 0 "$spinpark" report "$here/recorded.json"
    gives_no_cure
}

test_brief_holds_are_told_to_replace_split_or_share() {
    record 0 "$programs/causes" brief
    blames look_up
    ! grep -q 'It sleeps' err || wrong "the advice is for another cause"
    is_busy || [ "$(jq '.totals.contended' spinpark.json)" -lt 10000 ] || said 'brief and frequent'
}

"test_$1"
