# shellcheck shell=sh
# For the scripts in this directory, which set `here` to it and `model` to the program.

export LC_ALL=C

rows() {
    grep -v '^#' "$here/$1"
}

# Reads "MACHINE LOCK CONTENDERS SELECT TURNS HOLD MS" lines and runs them on every CPU. Prints each
# with four more fields: selects a second, transfers and sleeps for each turn, and the worst wait.
run_all() {
    # shellcheck disable=SC2016 # for the inner shell
    xargs -L 1 -P "$(getconf _NPROCESSORS_ONLN)" sh -c '
        result=$(MODEL_MACHINE=$1 "$0" "$2" "$3" "$6" $(($4 / $5 - $6)) 0 "$7") || exit 255
        echo "$* $((${result%% *} / $5)) ${result#* }"' "$model"
}
