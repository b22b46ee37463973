#!/bin/sh
# Usage: pprof.sh CASE COMMAND
# shellcheck disable=SC2016 # jq expands these
# shellcheck source=tests/cure/common.sh
. "$(dirname "$0")/common.sh"
need go

profile() { # FILE ARGUMENT...
    file=$1 && shift
    expect 0 0 "$spinpark" report --format=pprof "$@"
    gzip -t <out || wrong "it is not gzipped"
    mv out "$file"
}

pprof() { expect 0 0 go tool pprof "$@"; }

test_pprof_reads_holders_and_waiters_of_each_release() {
    profile holders.pb.gz "$recorded"
    pprof -raw holders.pb.gz
    printed '^PeriodType: contentions count$'
    printed '^contentions/count delay/nanoseconds$'
    pprof -top -lines -unit=ns holders.pb.gz
    printed '^File: indexer$'
    printed ' of 2487962751ns total$'
    printed '^2469183633ns .* rebuild_index /opt/app/indexer.c:29$'
    pprof -top -sample_index=contentions holders.pb.gz
    printed ' of 491 total$'
    pprof -tags holders.pb.gz
    printed '\( *100%\): index_lock$'

    profile waiters.pb.gz --blame=waiters "$recorded"
    pprof -top -sample_index=contentions -tagfocus=lock=index_lock waiters.pb.gz
    printed '^ +491 .* look_up$'

    profile first.pb.gz "$released"
    pprof -top -unit=ns -tagfocus=lock=queue first.pb.gz
    printed '^ *4742910ns .* enqueue$'

    jq '.locks = []' "$recorded" >idle.json
    profile idle.pb.gz idle.json
    pprof -raw idle.pb.gz
}

test_pprof_gets_inlined_frames_and_each_call_sites_count() {
    jq '.locks[0] |= (.contended = 1003 | .holders[1].stack = [] |
        .holders[0].stack[0] += {inlined: true, function: "(anonymous namespace)::f<int>(char)"} |
        .sites = [.sites[0] | .contended = 3, (.contended = 1000 | .offset = "0x1")] |
        .waiters += [{wait_ns: 50, stack: [.sites[1] | .function = "brief"]}])' \
        "$recorded" >report.json
    profile holders.pb.gz report.json
    pprof -top -nodefraction=0 holders.pb.gz
    printed ' \(anonymous namespace\)::f<int> \(inline\)$'
    printed ' \(not seen\)$'
    profile waiters.pb.gz --blame=waiters report.json
    pprof -top -nodefraction=0 -sample_index=contentions waiters.pb.gz
    printed '^ +1000 .* brief$'
    printed '^ +3 .* look_up$'
}

test_pprof_subtracts_the_profile_of_another_build() {
    jq '.locks[0].holders |= (.[0].wait_ns -= 2e9 | .[].stack[] |= (.offset += "0" | .line += 5))' \
        "$recorded" >cured.json
    profile old.pb.gz "$recorded"
    profile new.pb.gz cured.json
    pprof -top -unit=ms -diff_base=old.pb.gz new.pb.gz
    printed '^ +-2000ms .* rebuild_index$'
    ! grep -q look_up out || wrong "an unchanged holder does not cancel out"
}

test_a_profile_that_cannot_be_written_fails() {
    expect 125 1 sh -c '"$0" report --format=pprof "$1" >/dev/full' "$spinpark" "$recorded"
    said 'No space left'
}

"test_$1"
