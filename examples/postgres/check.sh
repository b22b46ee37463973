#!/bin/sh
# Checks that PostgreSQL on spinpark behaves as PostgreSQL does.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
# shellcheck source=examples/postgres/common.sh
. "$here/common.sh"
# shellcheck source=examples/postgres/server.sh
. "$here/server.sh"

usage() {
    cat <<END
usage: check.sh DIR [CHECK...]

DIR is where build.sh installed. The checks, all by default:
  regress  PostgreSQL's own "make check" passes
  crash    after kill -9 of a backend under load, both builds recover with their data intact
  stuck    a backend that stops while it holds a spinlock causes PostgreSQL's PANIC
END
}

# backend BUILD: prints the process id of a client's backend that is busy with the spinlock.
backend() {
    sql "$1" "select pid from pg_stat_activity where state = 'active' and pid <> pg_backend_pid()
              and query like '%wal_insert_lsn%' limit 1" | grep .
}

ensure_server() {
    [ -d "$1" ] || step "$1: creating a server" setup.log create_server "$1" 1 40
}

await_recovery() {
    eventually "$1 to notice" grep -q 'all server processes terminated; reinitializing' "$1.log"
    eventually "$1 to recover" sql "$1" 'select 1'
    : >"$1.log"
}

check_regress() {
    tree=$dir/build/spinpark
    [ "$(id -u)" != 0 ] || chown -R nobody "$tree"
    step "spinpark: make check" "$tree.check.log" unprivileged env -u PGUSER make -C "$tree" check
    grep 'tests passed' "$tree.check.log"
}

has_history() {
    sql "$1" 'select count(*) > 200 from pgbench_history' | grep -q t
}

check_crash() {
    spinlock_query 5 >spinlock.sql
    for build in stock spinpark; do
        ensure_server $build
        client $build pgbench -n -c 16 -T 120 -b tpcb-like >load.log 2>&1 &
        client $build pgbench -n -c 16 -T 120 -f spinlock.sql >load.log 2>&1 &
        eventually "the load" has_history $build
        victim=
        until [ -n "$victim" ]; do
            eventually "the load" backend $build
            victim=$(backend $build) || true
        done
        kill -9 "$victim"
        wait
        await_recovery $build

        client $build pgbench -n -c 16 -t 20 -b tpcb-like -f spinlock.sql >load.log 2>&1 ||
            die "$build: the load fails after recovery: $(cat load.log)"
        [ "$(sql $build 'select (select sum(abalance) from pgbench_accounts) =
                                (select sum(delta) from pgbench_history)')" = t ] ||
            die "$build: the accounts do not balance after recovery"
        echo "$build recovered from kill -9"
    done
}

check_stuck() {
    ensure_server spinpark
    (export SPINPARK_STUCK_AFTER=2s && control spinpark restart)
    sql spinpark "$(spinlock_query 1000000)" >load.log 2>&1 &
    eventually "the query" backend spinpark
    victim=$(backend spinpark)

    # It holds the lock for a good part of its time, so a few stops catch it there.
    tries=0
    while kill -STOP "$victim" && sql spinpark 'select pg_current_wal_insert_lsn()' >load.log 2>&1; do
        kill -CONT "$victim"
        [ $((tries += 1)) -lt 1000 ] || die "never stopped the backend while it held the lock"
        sleep 0.01
    done
    kill -CONT "$victim"
    wait
    grep 'PANIC:  stuck spinlock detected at .*xlog.c' spinpark.log || die "no PANIC: $(cat load.log)"
    await_recovery spinpark
}

case ${1-} in
-h | --help) usage && exit ;;
'' | -*) usage >&2 && exit 2 ;;
esac
installed=$1
shift
[ $# -gt 0 ] || set -- regress crash stuck
for check; do
    case $check in
    regress | crash | stuck) ;;
    *) say "check.sh: there is no check '$check'" && usage >&2 && exit 2 ;;
    esac
done
open_workspace "$installed"
for check; do
    "check_$check"
done
