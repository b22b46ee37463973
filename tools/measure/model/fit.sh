#!/bin/sh
# Fits a machine's workload to its published curve from before the fix, and to nothing else.
# Prints the five best points of a grid. Takes a minute or two.
set -eu
here=$(dirname "$0")
model=${2:?usage: fit.sh MACHINE MODEL_PROGRAM}
# shellcheck source=tools/measure/model/common.sh
. "$here/common.sh"

before=$(rows published.txt | grep "^$1  *before") || {
    echo "fit.sh: published.txt has no machine '$1'" >&2
    exit 2
}

rows workloads.txt | awk -v before="$before" -v machine="$1" '$1 == machine {
    points = split(before, point)
    for (t = split("1 2 3 4 5 6 8 12 16 24 32 40 48 64 80", turns); t; t--)
        for (hold = 12.5; hold <= 1600; hold *= 2)
            for (p = 4; p <= points && $3 / turns[t] >= 2000 + hold; p++)
                print $1, $2, point[3], point[p] + 0, $3, turns[t], int(hold), $6
}' | run_all | awk -v before="$before" '
    BEGIN {
        for (p = split(before, point); p >= 4; p--) {
            split(point[p], pair, ":")
            published[pair[1]] = pair[2]
        }
    }
    { key = "turns " $6 ", hold " $7; squares[key] += log(($9 + 1) / published[$4]) ^ 2; n[key]++ }
    END { for (key in n) printf "misfit %.3f times: %s\n", exp(sqrt(squares[key] / n[key])), key }
' | sort -k 2,2n | head -n 5
