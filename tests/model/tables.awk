# Prints the table that `table` names. Reads workloads.txt, then what run_all printed, then
# published.txt for "history" or the benchmark's CSV for "bench".

BEGIN {
    counts = split("1 8 16 32 64 128 256 1024", count)
    split("atomic read-first spin-less threads processes", lock)
    HISTORICAL = 3
    LOCKS = 5
    cpus["itanium"] = cpus["power"] = 32
    cpus["xeon"] = 128
}

FNR == 1 { file++ }
/^#/ { next }
file == 1 { workload[++workloads] = $1; machine[$1] = $2 }
file == 2 { rate[$1, $3, $4] = $9; transfers[$1, $3, $4] = $10; worst[$1, $3, $4] = $12; ran[$1] = 1 }
file == 3 && table == "history" { history_rows() }
file == 3 && table == "bench" { bench_row() }

function heading(text, labels,    cells, i, rule) {
    for (i = split(text, cells, "|"); i > 0; i--)
        rule = (i > labels ? "|--:" : "|---") rule
    gsub(/\|/, " | ", text)
    print "| " text " |\n" rule "|"
}

function thousands(number) {
    return sprintf(number < 10000 ? "%.1f" : "%.0f", number / 1000)
}

function history_rows(    p, pair, modelled, clients, ours, theirs, squares) {
    if (!history_begun++)
        heading("machine|policy|clients|published|modelled|misfit", 5)
    for (p = 4; p <= NF; p++) {
        split($p, pair, ":")
        modelled = rate[$1, $3, pair[1]]
        clients = clients " " pair[1]
        theirs = theirs " " thousands(pair[2])
        ours = ours " " thousands(modelled)
        squares += log(modelled / pair[2]) ^ 2
    }
    printf "| %s | %s, %s |%s |%s |%s | %.2f |\n", $1, $3, $2 == "before" ? "fitted" : "**predicted**",
        commas(clients), commas(theirs), commas(ours), exp(sqrt(squares / (NF - 3)))
}

function commas(list) {
    gsub(/ /, ", ", list)
    return substr(list, 2)
}

function bench_row(    field, cell) {
    split($0, field, ",")
    if (field[1] == "grid" && (field[2], "threads", field[2] + 0) in rate) {
        if (!((cell = field[2]) in listed))
            listed[cells[++cell_count] = cell] = 1
        measured[cell, field[3]] = field[6]
    }
}

function bench_pair(cell, real, modelled) {
    modelled = rate[cell, modelled, cell + 0]
    real = measured[cell, real]
    return sprintf(" %s | %s | %.2f |", thousands(real), thousands(modelled), modelled / real)
}

function bench_table(    c) {
    heading("cell|spinpark, measured|modelled|ratio|spin, then select(), measured|modelled|ratio", 1)
    for (c = 1; c <= cell_count; c++)
        print "| " cells[c] " |" bench_pair(cells[c], "spinpark", "threads") \
            bench_pair(cells[c], "select", "read-first")
}

function best_historical(name, n,    l, best) {
    for (l = 1; l <= HISTORICAL; l++)
        if (rate[name, lock[l], n] > best)
            best = rate[name, lock[l], n]
    return best
}

function verdict(figure, met, at) {
    return sprintf(" %.2f %s%s |", figure, met ? "met" : "**missed**", met || !at ? "" : " at " at)
}

# Each figure is the worst over the contenders. Transfers are flat if, once every CPU is busy, more
# contenders add at most a quarter.
function targets_row(name, mode,    c, n, r, peak, kept, kept_at, share, share_at, base, most) {
    kept = share = 1e9
    base = transfers[name, mode, cpus[machine[name]]]
    for (c = 1; c <= counts; c++)
        peak = rate[name, mode, count[c]] > peak ? rate[name, mode, count[c]] : peak
    for (c = 1; c <= counts; c++) {
        r = rate[name, mode, n = count[c]]
        if ((kept_at || r == peak) && r / peak < kept) {
            kept = r / peak
            kept_at = n
        }
        if (r / best_historical(name, n) < share) {
            share = r / best_historical(name, n)
            share_at = n
        }
        if (n >= cpus[machine[name]] && transfers[name, mode, n] > most)
            most = transfers[name, mode, n]
    }
    print "| " name " | " mode " |" verdict(kept, kept >= 0.9, kept_at) \
        verdict(share, share >= 0.95, share_at) verdict(most / base, most / base <= 1.25)
}

function rates_row(name, mode,    c, n) {
    printf "| %s | %s |", name, mode
    for (c = 1; c <= counts; c++) {
        n = count[c]
        printf " %s (%.1f) |", thousands(rate[name, mode, n]), transfers[name, mode, n]
    }
    printf " %.0f |\n", worst[name, mode, 128]
}

function chart_block(name,    c, l) {
    for (c = 1; c <= counts; c++) {
        printf "%d", count[c]
        for (l = 1; l <= LOCKS; l++)
            printf " %g", rate[name, lock[l], count[c]] / 1000
        print ""
    }
    print "\n"
}

END {
    if (table == "bench")
        bench_table()
    if (table == "targets")
        heading("workload|spinpark as|of its peak (0.90)|of the best historical (0.95)|" \
            "growth in transfers (1.25)", 2)
    if (table == "rates")
        heading("workload|lock|1|8|16|32|64|128|256|1,024|worst wait at 128, ms", 2)
    for (w = 1; w <= workloads; w++) {
        for (l = 1; l <= LOCKS && workload[w] in ran; l++) {
            if (table == "targets" && l > HISTORICAL)
                targets_row(workload[w], lock[l])
            if (table == "rates")
                rates_row(workload[w], lock[l])
        }
        if (table == "chart")
            chart_block(workload[w])
    }
}
