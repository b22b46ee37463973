# Turns the CSV into the data blocks that charts.gnuplot draws.

# Fills `order` with the locks, best geometric mean first, and returns their number.
function rank_locks(    lock, count, i) {
    for (lock in raced) {
        if (lock == "itself" || (mean[lock] = mean_of_best(lock)) == "")
            continue
        for (i = ++count; i > 1 && mean[order[i - 1]] < mean[lock]; i--)
            order[i] = order[i - 1]
        order[i] = lock
    }
    return count
}

function label(lock) {
    return "\"" (lock in long_name ? long_name[lock] : lock) "\""
}

function colour(lock) {
    return lock == "spinpark" || lock == "preload" ? "ours" : "theirs"
}

function summary(count,    i, row, x, worst) {
    print "$cells << END"
    for (i = 1; i <= count; i++) {
        for (row = 1; row <= rows; row++) {
            if (field(row, "lock") != order[i] || !against_peers(row))
                continue
            x = figure(row, "of_best")
            if (!(i in worst) || x < worst[i])
                worst[i] = x
            # Scattered a little, so that equal cells do not hide each other.
            print i + (++dots * 7 % 11 - 5) / 22, x, colour(order[i])
        }
    }
    print "END\n$means << END"
    for (i = 1; i <= count; i++)
        print i, mean[order[i]], colour(order[i]), label(order[i]), worst[i]
    mean_of_best("spinpark")
    print "END\nlocks = " count "\ncell_count = " cells
}

function grid(    row, part) {
    print "$grid << END"
    for (row = 1; row <= rows; row++) {
        if (field(row, "suite") == "grid" && field(row, "role") != "twin") {
            split(field(row, "cell"), part, ":")
            print part[1] + 0, figure(row, "rate") / 1e6, field(row, "lock"), part[2]
        }
    }
    print "END"
}

# Of the fairness cells, the one that every peer runs.
function waits(count,    row, i, cell, shown) {
    for (row = 1; row <= rows; row++)
        if (field(row, "suite") == "fairness" && field(row, "lock") == "pthread_mutex")
            cell = field(row, "cell")
    print "$waits << END"
    for (i = 1; i <= count; i++)
        if ((row = row_of["fairness", cell, order[i]]))
            print ++shown, figure(row, "worst_wait_ns") / 1e6, colour(order[i]), label(order[i])
    print "END\nrelockers = " cell + 0
}

END {
    long_name["preload"] = "spinpark, preloaded"
    long_name["adaptive_mutex"] = "glibc adaptive mutex"
    long_name["abseil"] = "Abseil"
    long_name["tbb"] = "oneTBB"
    long_name["ck_backoff"] = "CK back-off"
    long_name["ck_mcs"] = "CK MCS"
    long_name["select"] = "spin, then select()"
    count = rank_locks()
    summary(count)
    grid()
    waits(count)
}
