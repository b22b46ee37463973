# The short table of run.sh --quick:  awk -f cells.awk -f quick.awk FILE
function ratio(row, name) {
    return row ? sprintf("%.2f", field(row, name)) : "-"
}

END {
    print "\nRates. spinpark is set against the fastest of glibc's locks, and the mutex preload against"
    print "pthread_mutex. With writes= the locks are reader-writer locks.\n"
    FORMAT = "%-26s %10s %9s  %-15s %13s\n"
    printf FORMAT, "workers:hold/think, ns", "millions/s", "spinpark", "against", "mutex preload"
    for (row = 1; row <= rows; row++)
        if (field(row, "lock") == "spinpark")
            printf FORMAT, field(row, "cell"), sprintf("%.3f", figure(row, "rate") / 1e6),
                ratio(row, "of_best"), field(row, "cell") ~ /writes/ ? "pthread_rwlock" : field(row, "best"),
                ratio(row_of["quick", field(row, "cell"), "mutex-preload"], "rate_of_anchor")
}
