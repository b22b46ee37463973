# The benchmark's CSV as tables:  awk -v part=peers|measures -f cells.awk -f verdict.awk FILE

function rounded(x) {
    return x == "" ? "-" : sprintf(x >= 100 ? "%.0f" : x >= 10 ? "%.1f" : "%.2f", x)
}

# 1 for a win, -1 for a loss, and 0 for a ratio within 5% or within the noise of the row's cell.
function outcome(row, ratio,    margin) {
    margin = 1 + (figure(row, "noise") > 0.05 ? figure(row, "noise") : 0.05)
    return ratio > margin ? 1 : ratio < 1 / margin ? -1 : 0
}

# ---- Tallies of ratios, each under a key ----

function tally(key, row, ratio) {
    loads[key]++
    logs[key] += log(ratio > STALLED ? STALLED : ratio)
    outcomes[key, outcome(row, ratio)]++
    if (!(key in lowest) || ratio < lowest[key]) {
        lowest[key] = ratio
        lowest_cell[key] = field(row, "cell")
    }
}

function tally_heading(title) {
    print "\n| " title " | mean | won | level | lost | lowest |\n|---|--:|--:|--:|--:|---|"
}

function print_tally(title, key) {
    if (loads[key])
        printf "| %s | %s | %d | %d | %d | %s in `%s` |\n", title, rounded(exp(logs[key] / loads[key])),
            outcomes[key, 1], outcomes[key, 0], outcomes[key, -1], rounded(lowest[key]), lowest_cell[key]
}

# "mutex", "cond" or "rwlock" for a cell that races all the peers, and otherwise "".
function primitive_of(row) {
    if (against_peers(row))
        return "mutex"
    return field(row, "suite") ~ /^(cond|rwlock)$/ ? field(row, "suite") : ""
}

function tally_all(    row, primitive, lock) {
    for (row = 1; row <= rows; row++) {
        if (!(primitive = primitive_of(row)))
            continue
        lock = field(row, "lock")
        if (field(row, "role") == "rival" && field(row, "subject_of_this") != "")
            tally(primitive " " lock, row, figure(row, "subject_of_this"))
        else if (field(row, "role") == "subject")
            tally(primitive " " lock, row, figure(row, "of_best"))
        else if (field(row, "role") == "twin")
            tally(primitive " itself", row, figure(row, "subject_of_this"))
    }
}

# `list` is "LABEL=TITLE;...".
function against_each(title, primitive, list,    count, peers, i, part) {
    tally_heading(title)
    count = split(list, peers, ";")
    for (i = 1; i <= count; i++) {
        split(peers[i], part, "=")
        if (loads[primitive " " part[1]])
            print_tally(part[2], primitive " " part[1])
        else
            print "| " part[2] " | not run | | | | |"
    }
    print_tally("**the best of these in each load**", primitive " spinpark")
    print_tally("the same, for the spinlock preload", primitive " preload")
    print_tally("itself, which shows the noise", primitive " itself")
}

function peers(    shared) {
    shared = "nsync=nsync;abseil=Abseil"
    against_each("The lock, against", "mutex", "pthread_mutex=`pthread_mutex`;adaptive_mutex=glibc's adaptive mutex;" \
        "pthread_spin=`pthread_spin`;" shared ";tbb=oneTBB;ck_backoff=Concurrency Kit's back-off lock;" \
        "ck_mcs=Concurrency Kit's MCS lock;select=spin, then `select()`")
    against_each("The condition variable, against", "cond", "pthread_mutex=`pthread_cond`;" shared)
    against_each("The reader-writer lock, against", "rwlock",
        "pthread_mutex=`pthread_rwlock`;" shared ";tbb=oneTBB;ck_backoff=`ck_rwlock`")
}

function losses(    row, any) {
    print ""
    for (row = 1; row <= rows; row++) {
        if (field(row, "lock") != "spinpark" || !primitive_of(row) || outcome(row, figure(row, "of_best")) >= 0)
            continue
        if (!any++)
            print "| A load that it loses | best peer | rate | noise |\n|---|---|--:|--:|"
        printf "| `%s` | %s | %s | %.0f%% |\n", field(row, "cell"), field(row, "best"),
            rounded(field(row, "of_best")), 100 * figure(row, "noise")
    }
    if (!any)
        print "It loses no load beyond the noise."
}

# ---- Single measures ----

function quotient(row, other, name) {
    return figure(other, name) > 0 ? figure(row, name) / figure(other, name) : ""
}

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
    if (what == "of_undisturbed" && sub(/:[a-z]+$/, "", cell))
        return quotient(row, row_of[suite, cell, lock], "rate_of_anchor")
    if (what == "of_few_locks" && sub(/000$/, "", cell))
        return quotient(row, row_of[suite, cell, lock], "rate_of_anchor")
    return what in column ? field(row, what) : ""
}

# The range of a lock's values in the cells whose "suite cell" matches `pattern`.
function range(lock, pattern, what,    row, x, least, most) {
    least = most = ""
    for (row = 1; row <= rows; row++) {
        if (field(row, "lock") != lock || (field(row, "suite") " " field(row, "cell")) !~ pattern ||
            (x = value(row, what)) == "")
            continue
        if (least == "" || x + 0 < least)
            least = x + 0
        if (most == "" || x + 0 > most)
            most = x + 0
    }
    return rounded(least) == rounded(most) ? rounded(least) : rounded(least) " to " rounded(most)
}

# `list` names the locks that the following measures are of.
function section(title, list,    i, rule) {
    judged = split(list, locks, " ")
    printf "\n| %s |", title
    for (i = 1; i <= judged; i++) {
        printf " %s |", locks[i]
        rule = rule "--:|"
    }
    print "\n|---|" rule
}

function measure(title, pattern, what,    i) {
    printf "| %s |", title
    for (i = 1; i <= judged; i++)
        printf " %s |", range(locks[i], pattern, what)
    print ""
}

function measures() {
    print "\nA range covers several loads."
    section("Measure", "spinpark preload")
    measure("One thread with an empty hold: rate, against `pthread_spin`", "^uncontended ", "rate_of_anchor")
    measure("Relocking or crowded: worst wait, against nsync", "^fairness ", "worst_wait_of_anchor")
    measure("The same: rate, against nsync", "^fairness ", "rate_of_anchor")
    measure("The least-served thread's or process's part of a fair share", "^(fairness|served|shared) ", "least_share")
    measure("A holder that sleeps 200 µs: CPU time, against `pthread_mutex`", "^sleeper ", "cpu_of_anchor")
    measure("A holder that sleeps 50 ms, with 8 waiters: percent of one CPU", "^long-sleeper ", "cpu_percent")
    measure("One CPU, or a CPU quota: rate, against `pthread_mutex`", "^(onecpu|confined) ", "rate_of_anchor")
    measure("The same: CPU time", "^(onecpu|confined) ", "cpu_of_anchor")
    measure("A real-time waiter above the holder: worst wait, ms", "^real-time ", "worst_ms")
    measure("After waiters were cancelled, or a fork: rate, against before", "^recovery .*:[cf]", "of_undisturbed")
    measure("A million locks: rate, against a thousand", "^scale .*=1000000$", "of_few_locks")
    measure("The library's writable memory with a million locks, KiB", "^scale ", "memory_kib")
    measure("The learned spin budget: rate, against the best fixed one", "^adaptation [^+]*$", "of_best")
    measure("The same, on a load that changes phase", "^adaptation .*[+]", "of_best")
    measure("Two readers with 10 ns holds: rate, against glibc", "^readers 2t", "rate_of_anchor")
    section("Rate, against the defaults", "report-on spinpark-3-slots")
    measure("One thread", "^report 1t:", "rate_of_anchor")
    measure("Contended", "^(report ([2-9]|1[0-9])|slots )", "rate_of_anchor")
    section("Fallback", "aix hpux posix")
    measure("8 threads a CPU: rate, against the futex", "^fallbacks [0-9]+t", "rate_of_anchor")
    measure("8 processes a CPU: rate, against spin, then `select()`", "^fallbacks [0-9]+p", "rate_of_select")
    measure("Delay from release to acquisition, against `PARK=sleep`", "^hand-over 2t", "delay_of_sleeping")
}

END {
    if (part == "measures") {
        measures()
        exit
    }
    tally_all()
    peers()
    losses()
}
