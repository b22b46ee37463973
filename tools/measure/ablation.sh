#!/bin/sh
# usage: tools/measure/ablation.sh [PATTERN]
#
# Prints what each waiting rule is worth: the lock without it, against the whole lock, in the
# benchmark's cell and the model's workload where the rule should matter. PATTERN picks rows.
# Takes about three minutes, and wants the machine to itself.
set -eu
export LC_ALL=C

root=$(cd "$(dirname "$0")/../.." && pwd)
work=$root/build-ablation
tuning=lib/wait/tuning.h

# What is taken out | how: a constant of tuning.h, or a SPINPARK_ setting |
#     the cell, its rounds' milliseconds, and a setting for both locks | the model's machine and run
rules() {
    cat <<END
1. Learning the budget|SPINPARK_ADAPT=off|8t:sleep200000/1000 60|xeon threads 128 200000 1000000
1. Inheriting it|INHERITS_BUDGET=0|128t:sleep2000000/0:locks=1024 100|
1. Brief polls first|BRIEF_POLLS=0|2t:20/100 10|
2. Gaps that follow the polls' time|GAP_PER_POLL_TIME=0|2t:1000/1000 10|xeon processes 1024 10 1000
2. Backing off after a lost race|BACKS_OFF_AFTER_LOST_RACE=0|2t:0/0 10|xeon processes 128 50 500
2. Backing off on a bouncing line|BOUNCING_PERCENT=1000000|2t:10/20 10|xeon threads 4 10 50
2. Atomic releases after a collision|ATOMIC_RELEASES=0U|2t:20/100:queue=64 10|xeon threads 2 20 100
3. Few spinners|SPINPARK_SPINNERS=63|16t:100/300 40|xeon threads 1024 200 1000
3. Leaving them after the release|WINNERS_STAY_COUNTED=0|16t:1000/1000 40|xeon threads 128 1000 1000
4. No wake-up while one spins|SPINNERS_DEFER_WAKES=0|16t:100/300 40|xeon threads 1024 25 2770
5. Waking the oldest anyway|WAKE_EVERY_SHIFT=25|8t:20000/0 100|xeon processes 128 200 1000
5. Handoffs|SPINPARK_FAIR_AFTER=never|8t:sleep200000/0 100|
5. A quantum before a handoff|QUANTUM_PERCENT=0|8t:20000/0 100|xeon processes 1024 200 1000
6. Yields|YIELDS=0|2t:20/0:ping-pong:onecpu 10|
6. Polling for a signal first|SIGNAL_POLLS=0|2t:20/0:ping-pong 10|
6. Only yielding on a condition|CONDITIONS_ONLY_YIELD=0|8t:20000/0:ring 40|
6. Yields that do not count as waiting|FREE_YIELDS=0|4096t:sleep100000/1000:locks=2048 400|
6. A writer yielding last|WRITERS_YIELD_LAST=0|8t:5000/1000:writes=10 40|
6. Rationing yields|UNRELATED_SHARE=0|2t:20000/20000:hogs 100|
7. A timeout that outgrows the queue|TIMEOUT_OUTGROWS_QUEUE=0|32t:sleep1000000/0 600 RESCUE_AFTER=1ms|
END
}

# build DIRECTORY [CONSTANT=VALUE]: from a copy of the source, in which only tuning.h changes.
build() {
    sed "s/^\(#define ${2%=*}\) .*/\1 ${2#*=}/" "$root/$tuning" >"$work/source/$tuning"
    if [ -n "$2" ] && cmp -s "$root/$tuning" "$work/source/$tuning"; then
        echo "ablation.sh: $2 changes nothing in $tuning" >&2 && exit 1
    fi
    ninja -C "$work/build" "lib/$library" tools/measure/model/model >"$work/log" ||
        { cat "$work/log" >&2 && exit 1; }
    mkdir -p "$1"
    cp "$work/build/lib/$library" "$1/libspinpark.so"
    cp "$work/build/tools/measure/model/model" "$1"
}

# measure LOCK SETTING CELL MILLISECONDS [SETTING_FOR_BOTH]
measure() {
    rounds=$(($4 < 40 ? 61 : $4 < 200 ? 9 : 3))
    "$work/build/tools/measure/bench/bench" -l none -r $rounds -m "$4" -w 0 -o "$work/csv" -a whole \
        -L "whole=$work/whole/libspinpark.so${5:+,$5}" \
        -L "without=$1/libspinpark.so${2:+,${2#SPINPARK_}}${5:+,$5}" "$3" >/dev/null
    awk -F , 'NR == 1 { for (i = 1; i <= NF; i++) column[$i] = i }
        $3 == "without" {
            wait = $column["worst_wait_of_anchor"]
            printf " `%s` | %.2f | %.2f | %s |", $2, $column["rate_of_anchor"],
                $column["cpu_of_anchor"], wait == "" ? "" : sprintf("%.2f", wait)
        }' "$work/csv"
}

# model LOCK SETTING [MACHINE KIND CONTENDERS HOLD THINK]
model() {
    [ $# -gt 2 ] || { printf ' | | |' && return; }
    {
        MODEL_MACHINE=$3 "$work/whole/model" "$4" "$5" "$6" "$7" 100
        env MODEL_MACHINE="$3" ${2:+"$2"} "$1/model" "$4" "$5" "$6" "$7" 100
    } | awk -v run="$3, $5 $4, $6/$7" 'NR == 1 { rate = $1; wait = $4 }
        END { printf " %s | %.2f | %.2f |", run, $1 / rate, $4 / wait }'
}

mkdir -p "$work/source"
(cd "$root" && git ls-files | tar -cf - -T -) | tar -xf - -C "$work/source"
[ -f "$work/build/build.ninja" ] ||
    meson setup "$work/build" "$work/source" -Dsuites=model,bench -Dreport=disabled >/dev/null
ninja -C "$work/build" tools/measure/bench/bench tools/measure/bench/bench-round >/dev/null
library=$(readlink "$work/build/lib/libspinpark.so.1")
build "$work/whole" ''

echo '| without | measured | rate | CPU | worst wait | modelled | rate | worst wait |'
echo '|---|---|--:|--:|--:|---|--:|--:|'
rules | grep -e "${1-.}" | while IFS='|' read -r rule change cell run; do
    lock=$work/whole setting=$change
    case $change in
    SPINPARK_*) ;;
    *) lock=$work/without setting='' && build "$lock" "$change" ;;
    esac
    # shellcheck disable=SC2086 # lists of arguments
    echo "| $rule |$(measure "$lock" "$setting" $cell)$(model "$lock" "$setting" $run)"
done
