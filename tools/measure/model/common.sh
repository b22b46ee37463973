# shellcheck shell=sh
# For the scripts in this directory, which set `here` to it and `model` to the program.
: "${here:?}" "${model:?}"

export LC_ALL=C

rows() {
    grep -v '^#' "$here/$1"
}

# Reads "WORKLOAD MACHINE LOCK CONTENDERS SELECT TURNS HOLD MS" lines and runs them on every CPU.
# Prints each with four more fields: selects a second, line transfers and sleeps for each turn, and
# the worst wait. The order is that of finishing.
run_all() {
    # shellcheck disable=SC2016 # for the inner shell
    xargs -L 1 -P "$(getconf _NPROCESSORS_ONLN)" sh -c '
        result=$(MODEL_MACHINE=$2 "$0" "$3" "$4" "$7" $(($5 / $6 - $7)) "$8") || exit 255
        echo "$* $((${result%% *} / $6)) ${result#* }"' "$model"
}

# sweep CONTENDERS...: every lock on every workload. There are many runs, so none lasts over 100 ms.
sweep() {
    rows workloads.txt | awk -v counts="$*" '{
        for (l = split("atomic read-first spin-less mutex threads processes preload", lock); l; l--)
            for (c = split(counts, contenders); c; c--)
                print $1, $2, lock[l], contenders[c], $3, $4, $5, ($6 < 100 ? $6 : 100)
    }'
}

# Readers that hold for 20 ns, 1 µs apart, on up to every CPU of the largest machine.
sweep_readers() {
    for readers in 2 8 32 64 128; do
        for lock in readers none; do
            echo "reading xeon $lock $readers 1020 1 20 8"
        done
    done
}

# The runs that repeat published.txt.
history() {
    { rows workloads.txt && rows published.txt; } | awk '
        $2 != "before" && $2 != "after" { load[$1] = $3 " " $4 " " $5 " " $6; next }
        { for (p = 4; p <= NF; p++) print $1, $1, $3, $p + 0, load[$1] }'
}

# table NAME RESULTS [FILE]: one of the tables in tables.awk.
table() {
    awk -v table="$1" -f "$here/tables.awk" "$here/workloads.txt" "$2" ${3+"$3"}
}
