# Reads the benchmark's CSV for verdict.awk and charts.awk. field(row, "rate") is one value.
BEGIN {
    FS = ","
    # A collapsed peer can stall for a whole short round, so in a mean no lock is further behind.
    STALLED = 50
}

NR == 1 {
    for (i = 1; i <= NF; i++)
        column[$i] = i
    if (!("of_best" in column)) {
        print FILENAME ": not the benchmark's CSV" >"/dev/stderr"
        exit failed = 1
    }
    next
}

{
    rows++
    for (i = 1; i <= NF; i++)
        table[rows, i] = $i
    row_of[$1, $2, $3] = rows
    raced[$3] = 1
}

END { if (failed) exit 1 }

function field(row, name) {
    return table[row, column[name]]
}

function figure(row, name) {
    return field(row, name) + 0
}

# Whether the row's cell is one of those in which the yardstick is the best of all peers.
function against_peers(row) {
    return field(row, "suite") ~ /^(grid|pinned|locks|processes|phases|sleeper|onecpu|hogs|coupled|crowd)$/ &&
        field(row, "of_best") != ""
}

# The geometric mean of a lock's ratio to the best peer. Sets `cells` to their number.
function mean_of_best(lock,    row, sum, x) {
    cells = 0
    for (row = 1; row <= rows; row++) {
        if (field(row, "lock") == lock && against_peers(row)) {
            cells++
            x = figure(row, "of_best")
            sum += log(x < 1 / STALLED && field(row, "role") == "rival" ? 1 / STALLED : x)
        }
    }
    return cells ? exp(sum / cells) : ""
}
