#!/bin/sh
# Races the two builds in short paired rounds, and prints Markdown tables.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
# shellcheck source=examples/postgres/common.sh
. "$here/common.sh"
# shellcheck source=examples/postgres/server.sh
. "$here/server.sh"

workloads='select loop spinlock control statements fixed'
clients='1 2 8 32 64 128'
copies='1 2 4 8'
rounds=21
milliseconds=200

usage() {
    cat <<END
usage: compare.sh [-w WORKLOADS] [-c CLIENTS] [-n COPIES] [-r ROUNDS] [-s SECONDS | -m MS] DIR

DIR is where build.sh installed. Lists take commas or spaces. The defaults take about ten minutes.
  -w  select      pgbench -S
      loop        the same selects in a PL/pgSQL loop, a thousand for each call
      spinlock    a query that takes one spinlock for each of 5,000 rows
      control     the same query with no spinlock in it, which shows the noise
      statements  pg_stat_statements with track = all, on one hot statement
      fixed       so many copies of one long spinlock-bound query, each run once
  -c  clients for all but "fixed" (1,2,8,32,64,128)
  -n  copies for "fixed" (1,2,4,8)
  -r  paired rounds (21)
  -m  about how many milliseconds each build gets in each round (200)
  -s  the same, in seconds
SPINPARK_* variables reach the spinpark server.
END
}

refuse() {
    say "compare.sh: $1"
    usage >&2
    exit 2
}

[ "${1-}" != --help ] || set -- -h
while getopts w:c:n:r:m:s:h option; do
    list=$(echo "${OPTARG-}" | tr , ' ')
    case $option in
    w) workloads=$list ;;
    c) clients=$list ;;
    n) copies=$list ;;
    r) rounds=$OPTARG ;;
    m) milliseconds=$OPTARG ;;
    s) milliseconds=${OPTARG}000 ;;
    h) usage && exit ;;
    *) usage >&2 && exit 2 ;;
    esac
done
shift $((OPTIND - 1))
[ $# -eq 1 ] || refuse "name one directory, after the options"
most=1
for number in ${clients:-0} ${copies:-0} "$rounds" "$milliseconds"; do
    case $number in
    '' | 0* | *[!0-9]*) refuse "'$number' is not a positive whole number" ;;
    esac
    most=$((number > most ? number : most))
done
for workload in ${workloads:-none}; do
    case $workload in
    select | loop | spinlock | control | statements | fixed) ;;
    *) refuse "there is no workload '$workload'" ;;
    esac
done

SCALE=10

write_scripts() {
    echo 'select thousand_selects()' >loop.sql
    echo 'select count(pg_current_wal_insert_lsn()) from generate_series(1, 5000)' >spinlock.sql
    echo 'select count(random()) from generate_series(1, 5000)' >control.sql
    echo 'select thousand_statements()' >statements.sql
    spinlock_query 2000 >fixed.sql
}

prepare() {
    create_server "$1" $SCALE "$most" && sql "$1" "
        create extension pg_stat_statements;
        create function thousand_selects() returns void language plpgsql as \$\$
            declare account int;
            begin
                for i in 1..1000 loop
                    account := 1 + floor(random() * ${SCALE}00000);
                    perform abalance from pgbench_accounts where aid = account;
                end loop;
            end \$\$;
        create function thousand_statements() returns void language plpgsql as \$\$
            begin for i in 1..1000 loop perform i; end loop; end \$\$;
        select count(thousand_selects()) from generate_series(1, 100);
        checkpoint"
}

# Prints the machine's busy and idle ticks so far.
cpu_ticks() {
    awk '{ print $2 + $3 + $4 + $7 + $8, $5 + $6; exit }' /proc/stat
}

# The first line is the postmaster's process id; its helpers' titles are never "[local]".
has_no_backends() {
    ! pgrep -P "$(head -n 1 "$1/postmaster.pid")" -f '\[local\]'
}

# drive BUILD WORKLOAD CLIENTS PGBENCH-ARGUMENT...
drive() (
    build=$1 workload=$2 count=$3
    shift 3
    case $workload in
    select) set -- -S "$@" ;;
    *) set -- -f "$workload.sql" "$@" ;;
    esac
    [ "$workload" != statements ] || export PGOPTIONS='-c pg_stat_statements.track=all'
    client "$build" pgbench -n -c "$count" -j $((count < threads ? count : threads)) \
        -l --log-prefix=latency "$@"
)

# A machine's speed drifts from second to second, which only shorter rounds cancel. pgbench times
# nothing under a second, so each client gets a number of transactions, from a trial on stock.
transactions_for() { # WORKLOAD CLIENTS
    [ "$1" != fixed ] || { echo 1 && return; }
    [ -f "trial.$1" ] || drive stock "$1" "$threads" -T 1 >"trial.$1" 2>&1 ||
        die "pgbench failed on $1: $(tail -n 5 "trial.$1")"
    awk -v clients="$2" -v cpus="$threads" -v ms="$milliseconds" '$1 == "tps" {
        print int($3 * ms / 1000 / (clients > cpus ? clients : cpus)) + 1 }' "trial.$1"
}

# measure BUILD WORKLOAD CLIENTS: prints one line of what tables.awk reads.
measure() {
    transactions=$(transactions_for "$2" "$3")
    rm -f latency.*
    : >"$1.log"
    before=$(cpu_ticks)
    drive "$@" -t "$transactions" >pgbench.out 2>&1 || die "pgbench failed on $*: $(tail -n 5 pgbench.out)"
    after=$(cpu_ticks)
    # Each backend prints its counters as it exits.
    eventually "the backends to exit" has_no_backends "$1"

    echo "$* $(awk '$1 == "tps" { print $3 }' pgbench.out)" \
        "$(cut -d ' ' -f 3 latency.* | sort -n |
            awk '{ us[NR] = $1 } END { print us[NR - int(NR / 100)] / 1000, us[NR] / 1000 }')" \
        "$(echo "$before $after" | awk '{ print 100 * ($3 - $1) / ($3 - $1 + $4 - $2 + 1e-9) }')" \
        "$(awk -F '[ =]' '/^spinpark: counters/ { for (i = 3; i < NF; i += 2) n[$i] += $(i + 1) }
            END { print n["contended"] + 0, n["parks"] + 0, n["wakes"] + 0, n["rescues"] + 0 }' "$1.log")"
}

open_workspace "$1"
threads=$(cpus)
export SPINPARK_VERBOSE=1
write_scripts
for build in stock spinpark; do
    step "$build: creating a server" setup.log prepare $build
done

order='stock spinpark'
for round in $(seq "$rounds"); do
    printf 'round %s of %s ' "$round" "$rounds" >&2
    for workload in $workloads; do
        counts=$clients
        [ "$workload" != fixed ] || counts=$copies
        for count in $counts; do
            for build in $order; do
                measure "$build" "$workload" "$count" >>results
            done
            printf . >&2
        done
    done
    say
    order="${order#* } ${order% *}"
done

echo "$("$dir/stock/bin/pg_config" --version) on $threads CPUs:" \
    "medians of $rounds paired rounds of about $milliseconds ms."
awk -f "$here/tables.awk" results
