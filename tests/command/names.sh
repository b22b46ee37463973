#!/bin/sh
# What code and locks are called. The arguments are those of recording.sh.
# shellcheck disable=SC2016 # jq and the started shell expand these
# shellcheck source=tests/command/recording.sh
. "$(dirname "$0")/recording.sh"
hard=$programs/hard_scenes

plugin() { # NAME FLAG...
    name=$1
    shift
    cc -g -shared -fPIC -pthread -DHOG="${name}_hog" -DLOCK="${name}_lock" -o "$name.so" "$@" \
        "$here/plugin.c" || exit 77
}

tasks() { # FLAG...
    c++ -O2 -g -pthread -I"$here/../../include" "$@" -c "$here/tasks.cpp" || exit 77
    c++ -pthread -o tasks tasks.o "${spinpark%/*}/../lib/libspinpark.a" -ldl || exit 77
    record 0 ./tasks
    sed -n '/held by/,/holding/s/.*%  \(.*\)  tasks.cpp:[0-9]*$/\1/p' err | sort >holders
}

test_a_new_plugin_does_not_inherit_the_old_ones_names() {
    plugin old && plugin new
    record 0 "$hard" plugin ./old.so plugin ./new.so plugin ./new.so
    holds '[.locks[] | [.symbol, .contended, (.holders | max_by(.wait_ns).stack[0].function)]] | sort ==
        [["new_lock", 2, "new_hog"], ["old_lock", 1, "old_hog"]]'
}

test_a_reused_address_does_not_keep_the_old_origin() {
    [ "$(getconf LONG_BIT)" = 64 ] || exit 77
    record 0 "$hard" reuse
    holds '[.locks[] | [.holders[0].stack[0].function, .initialised_at[0].function]] | sort ==
        [["hog_chosen", "make_shard"], ["hog_other", null]]'
}

test_lambdas_are_distinct_whatever_the_mutex_and_the_debug_format() {
    tasks
    [ "$(grep -c lambda holders)" = 2 ] || wrong "not two lambdas"
    "$spinpark" report --format=folded spinpark.json >folded
    [ "$(grep -c 'dispatch.*lambda' folded)" = 2 ] || wrong "the folded stacks are not two"
    mv holders expected
    tasks -gsplit-dwarf -DMUTEX=spinpark::mutex
    cmp -s holders expected || wrong "the holders are not: $(cat expected)"
}

test_rusts_names_are_readable() {
    plugin legacy -DSYMBOL='"_ZN4shop5Store5flush17h0123456789abcdefE"'
    plugin modern -DSYMBOL='"_RNvNtCs1234_4shop5store6refill"'
    record 0 "$hard" plugin ./legacy.so plugin ./modern.so
    said '%  shop::Store::flush  plugin.c'
    said '%  shop::store::refill  plugin.c'
}

test_a_deleted_program_keeps_its_names_or_is_said_to_be_gone() {
    cp "$hard" deleted
    record 0 sh -c './deleted long && rm deleted'
    blames hog_long
    cp "$hard" brief
    record 0 sh -c 'kill -STOP $PPID; ./brief mutex; rm brief; kill -CONT $PPID'
    said '^no names from .*/brief: it was deleted or changed'
}

test_keys_and_folded_stacks_are_the_same_in_each_run() {
    for run in first second; do
        record 0 "$hard" objects reuse shards
        jq '[.locks[].key] | sort' spinpark.json >$run
        "$spinpark" report --format=folded --blame=waiters spinpark.json | sed 's/ [0-9]*$//' >>$run
    done
    cmp -s first second || wrong "$(diff first second)"
    ! grep -q '0x[0-9a-f]\{8\}' first || wrong "a key holds an address"
}

# A pipe in place of the debug file stands for a slow server.
test_slow_naming_is_announced_and_an_interrupt_keeps_the_report() {
    objcopy --only-keep-debug "$hard" slow.debug
    objcopy --strip-all --add-gnu-debuglink=slow.debug "$hard" slow
    rm slow.debug && mkfifo slow.debug
    attempted='record ./slow mutex'
    "$spinpark" record ./slow mutex >out 2>err &
    recorder=$!
    await grep -q 'reading the names in .*/slow' err
    holds '.totals.contended == 1 and .naming_cut_short'
    kill -TERM "$recorder"
    await_recorder 0
    said 'held by +100%  slow\+0x'
    said 'reading them was interrupted'
}

"test_$1"
