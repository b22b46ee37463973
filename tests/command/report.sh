#!/bin/sh
# Usage: report.sh CASE COMMAND
# shellcheck disable=SC2016 # jq and the started shell expand these
spinpark=$(realpath "$2")
here=$(cd "$(dirname "$0")" && pwd)
recorded=$here/recorded.json released=$here/../report/version-1.json
# shellcheck source=tests/command/harness.sh
. "$here/harness.sh"

refuses() { # FILE CAUSE
    expect 125 1 "$spinpark" report "$1"
    said "$1.*$2"
    printed_nothing
}

test_a_report_of_the_first_release_opens_whole() {
    expect 0 0 "$spinpark" report "$released"
    printed '^spinpark: server \(pid 1989\) waited 13 times, for 4.74ms'
    printed '^ 1  queue +spinpark +13 4.74ms +524us +748us +748us$'
    printed 'waited in +100%  enqueue  server\+0x11b8$'
    expect 0 0 "$spinpark" report --format=folded "$released"
    printed '^queue;enqueue 4742910$'
    expect 0 0 "$spinpark" report --format=json "$released"
    [ "$(jq -S . out)" = "$(jq -S . "$released")" ] || wrong "the JSON has changed"
    expect 125 1 "$spinpark" report --blame=holders "$released"
    said 'names no holders'

    jq '.locks[0].sites[0].function = "_ZN4shop5Queue3putEi"' "$released" >mangled.json
    expect 0 0 "$spinpark" report mangled.json
    printed '%  shop::Queue::put  '
}

test_a_holder_with_several_callers_is_no_wrapper() {
    for change in '.' '.kind = "spinpark"'; do
        jq ".locks[0] |= ($change | .holders = [.holders[0] | ., (.stack[1].line += 1)])" \
            "$recorded" >callers.json
        expect 0 0 "$spinpark" report callers.json
        printed 'held by .*%  rebuild_index '
    done
    jq '.locks[0].holders |= [.[0] | ., (.stack[1].function = "reload")]' "$recorded" >callers.json
    expect 0 0 "$spinpark" report callers.json
    printed 'held by .*%  rebuild_index '
}

test_folded_stacks_add_up_to_the_total() {
    for blame in holders:rebuild_index waiters:look_up; do
        expect 0 0 "$spinpark" report --format=folded --blame=${blame%:*} "$recorded"
        printed "^index_lock;.*;${blame#*:} [0-9]+$"
        [ "$(awk '{ sum += $NF } END { printf "%.0f", sum }' out)" = \
            "$(jq .totals.total_wait_ns "$recorded")" ] || wrong "the weights do not add up"
    done
    expect 0 0 "$spinpark" report --blame=waiters "$recorded"
    ! grep -q 'held by' out || wrong "it shows the holders"
}

test_a_flame_graph_gives_each_stack_its_share() {
    jq '.locks[0].holders = ([["a", 1], ["a b", 2], ["a", 1]] | map({wait_ns: .[1],
        stack: [{function: .[0]}, {function: "main"}]})) | .locks |= .[:1]' "$recorded" >shares.json
    expect 0 0 "$spinpark" report --format=svg shares.json
    printed '<title>main: 4ns, 100.0%</title><rect x="10.0" [^>]*width="1180.0"'
    printed '<title>a: 2ns, 50.0%</title><rect x="10.0" [^>]*width="590.0"'
    printed '<title>a b: 2ns, 50.0%</title><rect x="600.0" '
    [ "$(grep -c '<title>' out)" = 4 ] || wrong "not four frames"
}

test_reformatting_changes_nothing() {
    jq -cS . "$recorded" >compact.json
    sed 's/$/\r/' "$recorded" >crlf.json
    printf '\357\273\277' | cat - "$recorded" >marked.json
    sed 's/\(_ns": [0-9]*\)/\1.0/' "$recorded" >reals.json
    jq '.later = {} | .locks[0].later = [1]' "$recorded" >extended.json
    for format in table folded svg; do
        "$spinpark" report --format=$format - <"$recorded" >expected
        for file in *.json; do
            expect 0 0 "$spinpark" report --format=$format "$file"
            cmp -s out expected || wrong "$file reads differently"
        done
    done
}

test_a_bad_file_gets_its_name_and_the_cause() {
    refuses missing.json 'No such file'
    mkdir directory
    refuses directory 'Is a directory'
    : >empty.json
    refuses empty.json 'is empty'
    for length in $(seq 1 37 "$(($(wc -c <"$released") - 2))"); do
        head -c "$length" "$released" >cut.json
        refuses cut.json 'cut short'
    done
    "$spinpark" report "$released" >table.txt
    refuses table.txt 'is a table'
    refuses "$spinpark" 'not JSON'
    echo '{"name": "package"}' >foreign.json
    refuses foreign.json 'not a spinpark report'
    jq '.format_version = 2' "$released" >newer.json
    refuses newer.json 'format 2, from a newer'
    jq '.locks[0].holders[0].stack[1] = 3' "$recorded" >damaged.json
    refuses damaged.json '\.locks\[0\]\.holders\[0\]\.stack\[1\] is not an object'
    jq 'del(.totals.contended)' "$recorded" >damaged.json
    refuses damaged.json '\.totals\.contended is missing'
    truncate -s 100G huge.json
    refuses huge.json '256 MiB'
    refuses /dev/zero '256 MiB'
}

test_names_stay_text() {
    jq '"<script>&\"; %n\u001b[2J\n\u009b\u202e\uffff]]>" as $name | .program = $name |
        (.. | objects | select(has("function")) | .function, .file) = $name |
        (.locks[] | .name, .kind) = $name' "$recorded" >names.json
    for format in json table folded svg; do
        expect 0 0 "$spinpark" report --format=$format names.json
        ! LC_ALL=C grep -q "$(printf '[[:cntrl:]]\\|\302\233\\|\342\200\256')" out ||
            wrong "a control character is left"
        [ $format != folded ] || ! grep -Evq '^<script>&": [^;]*(;<script>&": [^;]*)+ [0-9]+$' out ||
            wrong "a name is split"
    done
    printed '&#60;script&#62;&#38;&#34;'
    [ "$(grep -c '<script\|]]>' out)" = 2 ] || wrong "more than the graph's own script is markup"
    ! command -v xmllint >/dev/null || xmllint --noout out || wrong "it is not XML"
}

test_usage_errors() {
    for arguments in report 'report a b' 'report --format=pdf a' 'report --blame=me a' \
        'report --format' 'report -x a'; do
        # shellcheck disable=SC2086
        expect 125 1 "$spinpark" $arguments
        said 'spinpark --help'
    done
}

"test_$1"
