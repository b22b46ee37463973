#!/bin/sh
# usage: model.sh MODEL_PROGRAM mechanics | history | targets | tiny-holds | readers
set -eu
here=$(dirname "$0")/../../tools/measure/model
model=$1
# shellcheck source=tools/measure/model/common.sh
. "$here/common.sh"

for variable in $(env | sed -n 's/^\(SPINPARK_[A-Z_]*\)=.*/\1/p'); do
    unset "$variable"
done
results=$(mktemp)
trap 'rm -f "$results"' EXIT

# expect WHAT CONDITION MACHINE ARGUMENTS...: the condition is awk's, on the figures of one run.
expect() {
    what=$1 condition=$2 machine=$3
    shift 3
    figures=$(MODEL_MACHINE=$machine "$model" "$@")
    echo "$figures" | awk "{ rate = \$1; transfers = \$2; sleeps = \$3; exit !($condition) }" && return
    echo "$what: $machine $* gave $figures, against $condition" >&2
    exit 1
}

# Cases whose answers are known without the model.
mechanics() {
    expect "alone, a turn costs its work and one atomic" \
        'rate > 0.99e9 / 1020 && rate < 1.01e9 / 1020 && transfers == 0' itanium atomic 1 200 800 20
    expect "rare turns scale with the cores, and each moves the line" \
        'rate > 7.8e4 && rate < 8.1e4 && transfers > 0.9 && transfers < 1.1' \
        itanium read-first 8 0 100000 200
    expect "four threads to a core get 1.25 squared done, however many more wait" \
        'rate > 1.21e5 && rate < 1.27e5' power read-first 64 0 100000 200
    for lock in mutex threads processes preload; do
        expect "long holds bound the rate, and their waiters sleep and are woken" \
            'rate > 900 && rate <= 1005 && sleeps > 0.5' xeon $lock 16 1000000 1000000 400
        first=$(MODEL_MACHINE=xeon "$model" $lock 256 100 5000 20)
        expect "a run repeats exactly" "\$0 == \"$first\"" xeon $lock 256 100 5000 20
    done
}

# The Itanium's published collapse and its cure: 82,782 fell to 16,425, and rose to 106,814.
repeats_history() {
    history | grep -E '^itanium .* (atomic|read-first) (32|64) ' | run_all >"$results"
    awk '{ print; rate[$3, $4] = $9 }
        END { exit !(rate["atomic", 64] < rate["atomic", 32] / 2 &&
                     rate["read-first", 64] > 2 * rate["atomic", 64]) }' "$results"
}

meets_targets() {
    sweep 64 128 256 1024 | run_all >"$results"
    table targets "$results"
}

# Here a few spinners too many slow the holder, which makes for more spinners.
survives_tiny_holds() {
    for lock in threads processes preload; do
        for contenders in 512 1024; do
            for think in 100 200 400; do
                expect "tiny holds do not collapse" 'rate > 2e6 && transfers < 6' \
                    xeon $lock $contenders 10 $think 100
            done
        done
    done
}

readers_scale() {
    sweep_readers | run_all >"$results"
    table scaling "$results"
}

case $2 in
mechanics) mechanics ;;
history) repeats_history ;;
targets) meets_targets ;;
tiny-holds) survives_tiny_holds ;;
readers) readers_scale ;;
*) echo "model.sh: no test is called '$2'" >&2 && exit 2 ;;
esac
