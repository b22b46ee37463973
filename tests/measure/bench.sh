#!/bin/sh
# The benchmark's machinery works. No speed is judged.
# usage: bench.sh BENCH BROKEN-LOCK
set -eu
export LC_ALL=C

here=$(dirname "$0")/../../tools/measure/bench
bench=$1
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

expect() { # PATTERN FILE
    grep -q -- "$1" "$2" && return
    echo "no line matches '$1' in:" && cat "$2" && exit 1
}

refused() { # PATTERN ARGUMENT...
    pattern=$1 && shift
    if "$bench" "$@" >"$work/refusal" 2>&1; then
        echo "accepted: $*" && exit 1
    fi
    expect "$pattern" "$work/refusal"
}

verdict() {
    awk -f "$here/cells.awk" -f "$here/verdict.awk" "$1" >"$work/verdict"
}

# Each of these rounds checks its count, and every lock must have its rounds. The subject runs in both
# halves, and has its waits and its noise.
"$bench" -k -r 2 -m 2 -o "$work/csv" 3t:20/100+1000/0:locks=2
for lock in $("$bench" --list 1t:0/0 | cut -d : -f 2 | cut -d ' ' -f 2-); do
    expect "^custom,[^,]*,$lock,[a-z]*,[24],\([-0-9.e+][-0-9.e+]*,\)\{4\}" "$work/csv"
done
expect '^custom,[^,]*,spinpark,subject,4,\([-0-9.e+][-0-9.e+]*,\)\{7\}.*,[0-9][-0-9.e+]*,1$' "$work/csv"
"$bench" -r 1 -m 2 -w 0 -l spinpark -o "$work/csv" 3p:100/0:pinned 2t:sleep1000/0:turns \
    2t:0/0:onecpu:apart 2t:0/0:forked 2t:0/0:cancelled 2t:0/0:hogs 3t:0/0:locks=4:coupled
[ "$(grep -c '^custom,.*,spinpark,subject,1,' "$work/csv")" = 7 ]
"$bench" -k -r 1 -m 2 -w 0 -o "$work/other" 3t:0/0:writes=30 4t:0/0:queue=2 4t:0/0:queue=1:outside \
    2t:0/0:ping-pong 5t:0/0:broadcast
[ "$(grep -Ec '^custom,[^,]*,(spinpark|pthread_mutex),[a-z]*,[12],' "$work/other")" = 10 ]
"$bench" --quick -r 1 -m 1 -c '1t:*' -o "$work/other"
awk -f "$here/cells.awk" -f "$here/quick.awk" "$work/other" >"$work/quick"
expect '^1t:0/0  *[0-9.]*  *[0-9.]*  [a-z_]*mutex\|^1t:0/0 .* pthread_spin ' "$work/quick"
"$bench" --list >"$work/list"
expect '^grid  *1t:0/0  *spinpark' "$work/list"

refused 'did not exclude' -r 1 -m 400 -l none -L "broken=$2" 8t:sleep1000000/0
refused 'is not a cell' 2t:100
refused 'No such file' -L "absent=$work/absent.so" 1t:0/0

# Made-up results: a cell that is won, one that is lost, and one that is behind within its noise.
{
    head -n 1 "$work/csv"
    echo 'grid,2t:0/0,spinpark,subject,9,1,1,1,1,1,1,1,tbb,4.32,2,5,,,,,0.1,1'
    echo 'grid,4t:0/0,spinpark,subject,9,1,1,1,1,1,1,1,tbb,0.5,0.4,0.6,,,,,0.1,1'
    echo 'grid,8t:0/0,spinpark,subject,9,1,1,1,1,1,1,1,tbb,0.8,0.4,1.2,,,,,0.3,1'
} >"$work/made-up"
verdict "$work/made-up"
expect 'best of these.* | 1.20 | 1 | 1 | 1 | 0.50 in .4t:0/0' "$work/verdict"
expect '4t:0/0. | tbb | 0.50 | 10%' "$work/verdict"
expect 'oneTBB | not run' "$work/verdict"
! grep '^| .8t:0/0' "$work/verdict"
