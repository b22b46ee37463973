# Turns compare.sh's measurements into Markdown. Each line of input is one build's round:
#   build workload clients tps p99 worst busy% contended parks wakes rescues

BEGIN {
    TPS = 4; P99 = 5; WORST = 6; BUSY = 7; CONTENDED = 8; RESCUES = 11
    title["select"] = "`pgbench -S`"
    title["loop"] = "A thousand selects in a PL/pgSQL loop"
    title["spinlock"] = "A spinlock-bound query"
    title["control"] = "The same query without the spinlock"
    title["statements"] = "`pg_stat_statements` on one hot statement"
    title["fixed"] = "Fixed work: copies of one spinlock-bound query"
}

{
    cell = $2 " " $3
    if (!(cell in rounds))
        cells[++cell_count] = cell
    rounds[cell] = ++seen[$1, cell]
    for (field = TPS; field <= NF; field++)
        value[$1, cell, rounds[cell], field] = $field
}

# Leaves list[1..count] sorted.
function median(list, count,    i, j, held) {
    for (i = 2; i <= count; i++) {
        held = list[i]
        for (j = i; j > 1 && list[j - 1] > held; j--)
            list[j] = list[j - 1]
        list[j] = held
    }
    return (list[int((count + 1) / 2)] + list[int(count / 2) + 1]) / 2
}

function typical(build, field,    round, list) {
    for (round = 1; round <= rounds[cell]; round++)
        list[round] = value[build, cell, round, field] + 0
    return median(list, rounds[cell])
}

function figure(number) {
    return sprintf(number >= 100 ? "%.0f" : number >= 10 ? "%.1f" : "%.2f", number)
}

function both(field) {
    return figure(typical("stock", field)) " / " figure(typical("spinpark", field))
}

# The range of the rounds is the noise.
function ratio(top, bottom, field,    round, list, middle) {
    for (round = 1; round <= rounds[cell]; round++)
        list[round] = value[top, cell, round, field] / value[bottom, cell, round, field]
    middle = median(list, rounds[cell])
    return sprintf("**%.2f** (%.2f to %.2f)", middle, list[1], list[rounds[cell]])
}

function counters(    field, text) {
    for (field = CONTENDED; field <= RESCUES; field++)
        text = text sprintf(" %.0f |", typical("spinpark", field))
    return text
}

END {
    print "Pairs are stock / spinpark. Speed is spinpark's over stock's, with the range of the rounds."
    print "The last four columns are spinpark's counters for one round."
    for (c = 1; c <= cell_count; c++) {
        split(cell = cells[c], name)
        if (name[1] != workload) {
            workload = name[1]
            printf "\n%s:\n\n", title[workload]
            if (workload == "fixed")
                printf "| copies | speed | elapsed, ms | idle CPU, %% |"
            else
                printf "| clients | speed | per second | p99, ms | worst, ms | CPU, %% |"
            print " contended | parks | wakes | rescues |"
            print (workload == "fixed" ? "" : "|--:|--:") "|--:|--:|--:|--:|--:|--:|--:|--:|"
        }
        if (workload == "fixed")
            printf "| %d | %s | %s | %.0f / %.0f |", name[2], ratio("stock", "spinpark", WORST),
                both(WORST), 100 - typical("stock", BUSY), 100 - typical("spinpark", BUSY)
        else
            printf "| %d | %s | %s | %s | %s | %.0f / %.0f |", name[2], ratio("spinpark", "stock", TPS),
                both(TPS), both(P99), both(WORST), typical("stock", BUSY), typical("spinpark", BUSY)
        print counters()
    }
}
