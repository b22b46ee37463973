# Holds the CSV against every target, in Markdown:  awk -f cells.awk -f verdict.awk FILE
# With -v figures_only=1 it leaves the targets and verdicts out, for the manual.

# A column, or a figure derived from the columns. "" where it was not measured.
function value(row, what,    suite, cell, lock) {
    suite = field(row, "suite"); cell = field(row, "cell"); lock = field(row, "lock")
    if (what == "cpu_percent")
        return figure(row, "cpu_ns") * figure(row, "rate") / 1e7
    if (what == "worst_ms")
        return figure(row, "worst_wait_ns") / 1e6
    if (what == "delay_of_sleeping")
        return quotient(row, row_of[suite, cell, "park-sleep"], "median_wait_ns")
    if (what == "rate_of_select")
        return quotient(row, row_of[suite, cell, "select"], "rate")
    if (what == "of_one_reader")
        return quotient(row, row_of[suite, "1t" substr(cell, 3), lock], "rate")
    if (what == "of_undisturbed" && sub(/:[a-z]+$/, "", cell))
        return quotient(row, row_of[suite, cell, lock], "rate_of_anchor")
    if (what == "of_few_locks" && sub(/000$/, "", cell))
        return quotient(row, row_of[suite, cell, lock], "rate_of_anchor")
    return what in column ? field(row, what) : ""
}

function quotient(row, other, name) {
    return figure(other, name) > 0 ? figure(row, name) / figure(other, name) : ""
}

function rounded(x) {
    return sprintf(x >= 100 ? "%.0f" : x >= 10 ? "%.1f" : "%.3f", x)
}

function meets(x, relation, bound) {
    return relation == "≥" ? x >= bound : relation == ">" ? x > bound : x <= bound
}

# `list` names the locks that the following targets judge.
function section(title, list,    i, rule) {
    judged = split(list, locks, " ")
    printf "\n### %s\n\n| measure |%s", title, (figures_only ? "" : " target |")
    for (i = 1; i <= judged; i++) {
        printf " %s |", locks[i]
        rule = rule "---|"
    }
    print "\n|---|" (figures_only ? "" : "---|") rule
}

function print_result(x, missed, of) {
    if (x == "") {
        printf " not run |"
        unmeasured++
    } else if (missed && !figures_only) {
        printf " **%s, missed%s** |", rounded(x), (of > 1 ? " in " missed " of " of : "")
        misses++
    } else {
        printf " %s |", rounded(x)
        passes++
    }
}

function print_measure(title, relation, bound) {
    printf "| %s |%s", title, (figures_only ? "" : " " relation " " bound " |")
}

# Shows each lock's worst value among the cells whose "suite cell" matches `pattern`.
function target(title, pattern, what, relation, bound,    i, row, x, worst, missed, seen) {
    print_measure(title, relation, bound)
    for (i = 1; i <= judged; i++) {
        worst = ""; missed = seen = 0
        for (row = 1; row <= rows; row++) {
            if (field(row, "lock") != locks[i] || (x = value(row, what)) == "")
                continue
            if (pattern == "" ? !against_peers(row) : (field(row, "suite") " " field(row, "cell")) !~ pattern)
                continue
            seen++
            missed += !meets(x + 0, relation, bound)
            if (worst == "" || !meets(x + 0, relation, worst))
                worst = x + 0
        }
        print_result(worst, missed, seen)
    }
    print ""
}

function mean_target(bound,    i, x) {
    print_measure("geometric mean of the cells, against the best peer", "≥", bound)
    for (i = 1; i <= judged; i++) {
        x = mean_of_best(locks[i])
        print_result(x, x < bound, 1)
    }
    print ""
}

function speed() {
    section("Speed", "spinpark preload")
    target("uncontended rate, against pthread_spin", "^uncontended ", "rate_of_anchor", "≥", 0.95)
    target("rate in every cell, against its best peer", "", "of_best", "≥", 0.9)
    mean_target(1.05)
    target("32 threads a CPU at 100/300, against pthread_spin", "^collapse ", "rate_of_anchor", "≥", 10)
    target("the same, against pthread_mutex", "^collapse ", "of_best", "≥", 1)
    target("relocking and crowded: worst wait, against nsync", "^fairness ", "worst_wait_of_anchor", "≤", 1.5)
    target("the same: rate, against nsync", "^fairness ", "rate_of_anchor", "≥", 0.9)
    target("the same: least-served thread's part of a fair share", "^fairness ", "least_share", "≥", 0.5)
    target("2,000 threads for 10 s: least-served one's part of a fair share", "^served ", "least_share", ">", 0)
    target("sleeping holder: CPU per operation, against pthread_mutex", "^sleeper ", "cpu_of_anchor", "≤", 1.15)
    target("one CPU: CPU per operation, against pthread_mutex", "^onecpu ", "cpu_of_anchor", "≤", 1.15)
    section("The grid with three spinners, as on a big machine", "spinpark-3-slots preload-3-slots")
    target("rate in every cell, against its best peer", "", "of_best", "≥", 0.9)
    section("Native locks only", "spinpark")
    target("relocking processes: least-served one's part of a fair share", "^shared ", "least_share", "≥", 0.5)
    target("adaptation to steady loads: rate, against the best fixed budget", "^adaptation [^+]*$", "of_best", "≥", 0.95)
    target("adaptation to a load that changes phase: the same", "^adaptation .*[+]", "of_best", ">", 1)
}

function against_glibc(title, suite, bound,    row, sum, count, x) {
    for (row = 1; row <= rows; row++)
        if (field(row, "suite") == suite && field(row, "lock") == locks[1] && ++count)
            sum += log(figure(row, "rate_of_anchor"))
    x = count ? exp(sum / count) : ""
    print_measure(title, "≥", bound)
    print_result(x, x < bound, 1)
    print ""
}

function primitives() {
    section("Condition variable and reader-writer lock", "spinpark")
    target("queues, ping-pong and broadcast: rate in every cell, against its best peer", "^cond ", "of_best", "≥", 0.9)
    against_glibc("the same: geometric mean, against glibc", "cond", 1.3)
    target("reading and writing: rate in every cell, against its best peer", "^rwlock ", "of_best", "≥", 0.9)
    against_glibc("the same: geometric mean, against glibc", "rwlock", 1.5)
    target("two readers with 10 ns holds, against one", "^readers 2t", "of_one_reader", "≥", 1.8)
    target("the same, against glibc", "^readers 2t", "rate_of_anchor", "≥", 3)
}

function close_to_mutex(title, pattern) {
    target(title ": rate, against pthread_mutex", pattern, "rate_of_anchor", "≥", 0.9)
    target("the same: CPU per operation", pattern, "cpu_of_anchor", "≤", 1.15)
}

function drop_in() {
    section("As a drop-in, and at scale", "spinpark preload")
    close_to_mutex("confined to one CPU, before or after loading", "^(onecpu|confined) .*onecpu")
    close_to_mutex("under a CPU quota", "^confined .*quota")
    close_to_mutex("processes", "^processes ")
    target("holder sleeps 50 ms, 8 waiters: percent of one CPU", "^long-sleeper ", "cpu_percent", "≤", 3)
    target("real-time waiter above the holder: worst wait, ms", "^real-time ", "worst_ms", "≤", 10)
    target("after waiters were cancelled: rate, against before", "^recovery .*cancelled", "of_undisturbed", "≥", 0.9)
    target("in a child forked under contention: the same", "^recovery .*forked", "of_undisturbed", "≥", 0.9)
    target("2,000 threads: rate, against pthread_mutex", "^scale 2000t", "rate_of_anchor", "≥", 0.9)
    target("a million locks against a thousand, each as a ratio to pthread_spin", "^scale .*=1000000$", "of_few_locks", "≥", 0.9)
    target("the library's writable memory in those three, KiB", "^scale ", "memory_kib", "≤", 256)
}

function extras() {
    section("The contention report (it is off in every other table)", "report-on")
    target("uncontended rate, against the report off", "^report 1t:", "rate_of_anchor", "≥", 0.98)
    target("contended rate, against the report off", "^report ([2-9]|1[0-9])", "rate_of_anchor", "≥", 0.9)
    section("Fallbacks (aix and hpux on simulated system calls)", "aix hpux posix")
    target("8 threads a CPU: rate, against the futex", "^fallbacks [0-9]+t", "rate_of_anchor", "≥", 0.8)
    target("release-to-acquire delay, against PARK=sleep", "^hand-over 2t", "delay_of_sleeping", "≤", 0.1)
    target("8 processes a CPU: rate, against the select() policy", "^fallbacks [0-9]+p", "rate_of_select", "≥", 0.9)
}

# One line for each cell of `suite`, and one column for each lock in `list`.
function figures(title, suite, list, name, unit,    count, names, i, row, other, rule) {
    count = split(list, names, " ")
    for (row = 1; row <= rows; row++) {
        if (field(row, "suite") != suite || field(row, "lock") != names[1])
            continue
        if (rule == "") {
            printf "\n| %s |", title
            for (i = 1; i <= count; i++) {
                printf " %s |", names[i]
                rule = rule "---|"
            }
            print "\n|---|" rule
        }
        printf "| `%s` |", field(row, "cell")
        for (i = 1; i <= count; i++) {
            other = row_of[suite, field(row, "cell"), names[i]]
            printf " %s |", (other && field(other, name) != "" ? rounded(figure(other, name) / unit) : "-")
        }
        print ""
    }
}

function with_quartiles(row) {
    if (!row)
        return "-"
    return sprintf("%.3f (%.2f to %.2f)", field(row, "of_best"), field(row, "of_best_q1"), field(row, "of_best_q3"))
}

function losing_cells(least,    row, preloaded, losses, all) {
    printf "\n### Cells where spinpark loses by more than %d%%\n", 100.5 - 100 * least
    print "\nRate against the best peer, with the quartiles of the rounds.\n"
    print "| cell | best peer | spinpark | preload |\n|---|---|---|---|"
    for (row = 1; row <= rows; row++) {
        if (field(row, "lock") != "spinpark" || !(against_peers(row) || field(row, "suite") ~ /^(cond|rwlock)$/))
            continue
        all++
        preloaded = row_of[field(row, "suite"), field(row, "cell"), "preload"]
        if (figure(row, "of_best") >= least && (!preloaded || figure(preloaded, "of_best") >= least))
            continue
        losses++
        printf "| `%s` | %s | %s | %s |\n", field(row, "cell"), field(row, "best"), with_quartiles(row), with_quartiles(preloaded)
    }
    printf "\nThat is %d of %d cells.\n", losses, all
}

function noise(    row) {
    print "\n### Noise\n\n| cell | pthread_mutex against itself |\n|---|---|"
    for (row = 1; row <= rows; row++)
        if (field(row, "suite") == "noise" && field(row, "role") == "subject")
            printf "| `%s` | %s |\n", field(row, "cell"), with_quartiles(row)
}

function name_absent_peers(    count, peers, i, absent) {
    count = split("pthread_spin pthread_mutex adaptive_mutex nsync abseil tbb ck_backoff ck_mcs select", peers, " ")
    for (i = 1; i <= count; i++)
        if (!(peers[i] in raced))
            absent = absent " " peers[i]
    if (absent)
        print "\n**These peers did not race:" absent ".**"
}

END {
    print "Where a measure covers several cells, the figure is the worst of them."
    name_absent_peers()
    speed()
    primitives()
    drop_in()
    extras()
    if (figures_only) {
        losing_cells(0.9)
        exit
    }
    waiting = "spinpark aix hpux posix park-sleep select"
    figures("rate, against the futex", "fallbacks", waiting, "rate_of_anchor", 1)
    figures("release to acquire, median µs", "hand-over", waiting, "median_wait_ns", 1000)
    losing_cells(0.95)
    noise()
    printf "\nTargets: %d met, %d missed, %d not run.\n", passes, misses, unmeasured
}
