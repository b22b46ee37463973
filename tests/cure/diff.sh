#!/bin/sh
# Usage: diff.sh CASE COMMAND
# shellcheck disable=SC2016 # jq expands these
# shellcheck source=tests/cure/common.sh
. "$(dirname "$0")/common.sh"

# Makes a report of one second from a list of rows, each written as
# row(FIELDS; FUNCTION; LINE; MILLISECONDS; WAITS).
report() { # FILE ROWS [CHANGE]
    jq '.locks[0] as $lock | def row($fields; $function; $line; $ms; $waits):
            [{wait_ns: ($ms * 1e6), stack: [{$function, file: "a.c", $line}]}] as $stacks |
            $lock + {symbol: null, module: null, address: "0x\($line)\($waits)", contended: $waits,
                total_wait_ns: ($ms * 1e6), holders: $stacks, waiters: $stacks,
                sites: [{$function, total_wait_ns: ($ms * 1e6)}]} + $fields;
        .elapsed_ns = 1e9 | .locks = ['"$2"'] | .totals.contended = ([.locks[].contended] | add // 0) |
        .totals.total_wait_ns = ([.locks[].total_wait_ns] | add // 0) | '"${3:-.}" "$recorded" >"$1"
}

passes() { expect 0 0 "$spinpark" diff --fail-above=50% old.json new.json; }
fails() { expect 1 0 "$spinpark" diff --fail-above=50% old.json new.json; }
has_rows() { [ "$(grep -Ecv 'held by|waited in|^worse' out)" = $(($1 + 4)) ] || wrong "not $1 locks"; }

test_diff_shows_what_grew_and_shrank_each_second() {
    report old.json 'row({symbol: "a"}; "f"; 1; 400; 1000), row({symbol: "b"}; "g"; 2; 100; 10),
        row({symbol: "c"}; "h"; 3; 50; 5)'
    report new.json 'row({symbol: "b"}; "g"; 2; 300; 400), row({symbol: "a"}; "f"; 1; 200; 2000),
        row({symbol: "d"}; "i"; 4; 2; 1)' '.elapsed_ns = 2e9'
    expect 0 0 "$spinpark" diff old.json new.json
    printed '^ +550ms +251ms +-54% +1015 +1201 +\+18% +\(all\)$'
    sed -n 5p out | grep -Eq '^ +400ms +100ms +-75% +1000 +1000 +\+0% +a$' || wrong "a is not first"
    printed '^ +400ms +100ms +-75% +held by f  a.c:1$'
    printed '^ +100ms +150ms +\+50% +10 +200 +20x +b$'
    printed '^ +50.0ms +0 +gone +5 +0 +gone +c$'
    printed '^ +0 +1.00ms +new +0 +0.5 +new +d$'
    expect 0 0 "$spinpark" diff --top=1 old.json new.json
    printed '^and 3 more'
}

test_diff_fails_on_growth_that_matters_and_names_the_holder() {
    steady='row({symbol: "steady"}; "s"; 9; 5000; 100)'
    report old.json "$steady"', row({symbol: "a"}; "f"; 1; 100; 1000)'
    report new.json "$steady"', row({symbol: "a"}; "f"; 1; 150; 1500)' && passes
    report new.json "$steady"', row({symbol: "a"}; "f"; 1; 151; 1000)' && fails
    printed '^worse: the time spent waiting for a grew from 100ms to 151ms a second \(\+51%\)$'
    printed '^  held by f  a.c:1$'
    expect 0 0 "$spinpark" diff old.json new.json
    report new.json "$steady"', row({symbol: "a"}; "f"; 1; 90; 1600)' && fails
    printed '^worse: the number of waits for a grew from 1000 to 1600 '
    report new.json "$steady"', row({symbol: "a"}; "f"; 1; 160; 1000)' \
        '.locks[1].holders |= [(.[0] | .wait_ns = 1e8), {wait_ns: 6e7, stack: [{function: "g"}]}]'
    fails
    printed '^  held by g$'
    report new.json "$steady"', row({symbol: "fresh"}; "s"; 9; 100; 1)' && fails
    printed '^worse: .* fresh grew from 0 '

    # A longer run, a lock that hardly matters, and a few more waits are no worse.
    report new.json 'row({symbol: "a"}; "f"; 1; 1000; 10000)' '.elapsed_ns = 1e10' && passes
    report new.json 'row({symbol: "fresh"}; "n"; 5; 15; 9000)' && passes
    report old.json 'row({symbol: "a"}; "f"; 1; 500; 2)'
    report new.json 'row({symbol: "a"}; "f"; 1; 500; 5)' && passes
}

test_diff_matches_locks_across_builds() {
    made='{initialised_at: [{function: "make", line: 7}]}'
    for fields in '{}' '{name: "n"}' '{symbol: "s", symbol_offset: 8}' "$made"; do
        report old.json "row($fields; \"f\"; 1; 900; 9), row($fields + {name: null}; \"g\"; 2; 90; 9)"
        report new.json "row($fields; \"f\"; 11; 900; 9), row($fields + {name: null}; \"g\"; 12; 90; 9)" \
            '.locks[] |= (.symbol_offset *= 2 | .initialised_at[].line += 10)'
        passes && has_rows 2
    done

    # Two locks in one function stay apart.
    report old.json "row($made; \"f\"; 1; 900; 9), row($made; \"f\"; 2; 30; 9)"
    report new.json "row($made; \"f\"; 1; 900; 8), row($made; \"f\"; 2; 90; 8)" && fails && has_rows 2

    report old.json 'row({symbol: "table"}; "f"; 1; 800; 800)'
    report new.json 'row({symbol: "table"}; "rewritten"; 5; 800; 800)' && passes && has_rows 1
    report new.json 'range(16) as $i | row({symbol: "shards", symbol_offset: (64 * $i)}; "f"; 3; 25; 25)'
    passes && has_rows 1
    printed '800ms +400ms +-50%'

    stripped='(.locks[] | .holders[], .waiters[]).stack[] |= {"module": "/bin/a", offset: "0x\(.line)"}'
    report old.json 'row({}; "f"; 1; 800; 800)' "$stripped"
    report new.json 'row({}; "f"; 2; 800; 800)' "$stripped" && passes && has_rows 1
}

test_diff_reads_the_reports_of_each_release() {
    for file in "$released" "$recorded"; do
        expect 0 0 "$spinpark" diff --fail-above=0% "$file" "$file"
        printed '\+0% .* \+0% +(queue|index_lock)$'
    done
    report new.json "row({initialised_at: [{function: \"make\"}]}; \"enqueue\"; 1; 2000; 3000)" \
        '.program = "server" | .locks[].program = "server"'
    jq '.locks[0] += {name: null, symbol: null}' "$released" >old.json
    fails && has_rows 1
    printed '^  waited in enqueue '
}

test_diff_refuses_what_it_cannot_compare() {
    expect 125 1 "$spinpark" diff "$released" "$recorded"
    said 'reports of different programs, server and indexer$'
    printed_nothing

    # A shell that starts either program does not make them one.
    report old.json 'row({symbol: "a", program: "/bin/one"}; "f"; 1; 100; 9)' '.program = "sh"'
    report new.json 'row({symbol: "a", program: "/bin/two"}; "g"; 1; 100; 9)' '.program = "sh"'
    expect 125 1 "$spinpark" diff old.json new.json
    said 'different programs, one and two$'
    report new.json 'row({symbol: "a", program: "/bin/two"}; "f"; 2; 100; 9)'
    expect 0 1 "$spinpark" diff old.json new.json
    said 'different programs, one and two, but they have a lock in common$'

    echo '{"name": "package"}' >foreign.json
    expect 125 1 "$spinpark" diff --fail-above=50% old.json foreign.json
    said 'foreign.json .*not a spinpark report'
    report new.json '' '.elapsed_ns = 0'
    expect 125 1 "$spinpark" diff old.json new.json
    said 'new.json covers no time'
    report new.json '' '.processes.followed = 0'
    expect 125 1 "$spinpark" diff --fail-above=50% old.json new.json
    said 'new.json .*no process could be watched'
    for arguments in '' a 'a b c' '--top=0 a b' '--top=1x a b' '--fail-above=0.5 a b' \
        '--fail-above=-5% a b' '--fail-above=% a b' '--fail-above=nan% a b'; do
        # shellcheck disable=SC2086
        expect 125 1 "$spinpark" diff $arguments
        said 'spinpark --help'
    done
}

test_names_stay_text_in_a_diff() {
    name='"%n\u001b[2J\u009b"'
    report old.json "row({name: $name}; $name; 1; 100; 9)" ".locks[].program = $name"
    report new.json "row({name: $name}; $name; 1; 900; 9)"
    expect 1 1 "$spinpark" diff --fail-above=50% old.json new.json
    ! LC_ALL=C grep -q "$(printf '[[:cntrl:]]\\|\302\233')" out err || wrong "a control character is left"
}

test_a_rerun_passes_and_a_slower_build_fails() {
    need cc
    mkdir before after
    cc -g -pthread -o before/shop "$here/shop.c"
    { printf '\n\n\n' && cat "$here/shop.c"; } >shop.c
    cc -g -O1 -pthread -DAUDITS -o after/shop shop.c
    "$spinpark" record -o old.json before/shop 2>/dev/null
    "$spinpark" record -o new.json before/shop 2>/dev/null
    passes && has_rows 1
    "$spinpark" record -o new.json after/shop 2>/dev/null
    fails && has_rows 1
    printed '^  held by audit  shop.c:'
    printed '[0-9]% +held by restock  shop.c:'
}

test_top_chooses_the_number_of_rows() {
    report many.json 'range(30) as $i | row({symbol: "lock\($i)"}; "f"; $i; 100 - $i; 9)'
    for rows in 1 25; do
        expect 0 0 "$spinpark" report --top=$rows many.json
        printed "^ ?$rows  lock$((rows - 1)) "
        printed "^and $((30 - rows)) more"
        expect 0 0 "$spinpark" report --top $rows --format=folded many.json
        [ "$(wc -l <out)" = $rows ] || wrong "not $rows stacks"
    done
    for verb in record report top; do
        expect 125 1 "$spinpark" $verb --top=many 1
        said '--top takes a number'
    done
}

"test_$1"
