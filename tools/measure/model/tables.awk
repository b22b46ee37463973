# Prints the table that `table` names. Reads workloads.txt, then what run_all printed, then
# published.txt for "history" or the benchmark's CSV for "bench".

BEGIN {
    counts = split("1 8 16 32 64 128 256 1024", count)
    LOCKS = split("atomic read-first spin-less mutex threads processes preload", lock)
    PEERS = 4
}

FNR == 1 { file++ }
/^#/ { next }
file == 1 { workload[++workloads] = $1 }
file == 2 { rate[$1, $3, $4] = $9; worst[$1, $3, $4] = $12 }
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

function best_of(name, n, last,    l, best) {
    for (l = 1; l <= last; l++)
        if (rate[name, lock[l], n] > best)
            best = rate[name, lock[l], n]
    return best
}

function judge(what, figure, met) {
    printf "%s %s: %.3f\n", met ? "ok  " : "FAIL", what, figure
    failed += !met
}

function judge_lock(mode,    w, name, c, n, share, least, logs, flatness) {
    for (w = 1; w <= workloads; w++) {
        name = workload[w]
        least = 1e9
        for (c = 1; c <= counts; c++)
            if ((n = count[c]) >= 64 && (share = rate[name, mode, n] / best_of(name, n, PEERS)) < least)
                least = share
        judge(name " as " mode ", least share of the best peer (0.90)", least, least >= 0.9)
        flatness = rate[name, mode, 1024] / rate[name, mode, 128]
        judge(name " as " mode ", rate at 1,024 over rate at 128 (0.95)", flatness, flatness >= 0.95)
        judge(name " as " mode ", worst wait at 128 (25 ms)", worst[name, mode, 128],
            worst[name, mode, 128] <= 25)
        for (n = 128; n <= 1024; n *= 8)
            logs += log(rate[name, mode, n] / rate[name, "mutex", n])
    }
    share = exp(logs / (2 * workloads))
    judge(mode ", geometric mean against the mutex (1.10)", share, share >= 1.1)
}

function two_rates(few, many) {
    return " " thousands(few) " / " thousands(many) " |"
}

function rates_row(name,    l, row) {
    row = "| " name " |" two_rates(best_of(name, 128, PEERS - 1), best_of(name, 1024, PEERS - 1))
    for (l = PEERS; l <= LOCKS; l++)
        row = row two_rates(rate[name, lock[l], 128], rate[name, lock[l], 1024])
    print row
}

function waits_row(name,    l, row) {
    for (l = 1; l <= LOCKS; l++)
        row = row sprintf(" %.0f |", worst[name, lock[l], 128])
    print "| " name " |" row
}

function scaling_table(    n, readers, i, share, top, row) {
    n = split("2 8 32 64 128", readers)
    for (i = 1; i <= n; i++) {
        share = rate["reading", "readers", readers[i]] / rate["reading", "none", readers[i]]
        top = top "|" readers[i]
        row = row sprintf(" %.2f |", share)
        failed += share < 0.8
    }
    heading("readers" top, 1)
    print "| rate, against no lock |" row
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
    if (table == "scaling")
        scaling_table()
    if (table == "rates")
        heading("workload|best historical|mutex|threads|processes|preload", 1)
    if (table == "waits")
        heading("workload|atomic|read-first|spin-less|mutex|threads|processes|preload", 1)
    for (w = 1; w <= workloads; w++) {
        if (table == "rates")
            rates_row(workload[w])
        if (table == "waits")
            waits_row(workload[w])
        if (table == "chart")
            chart_block(workload[w])
    }
    for (l = PEERS + 1; l <= LOCKS && table == "targets"; l++)
        judge_lock(lock[l])
    exit failed > 0
}
