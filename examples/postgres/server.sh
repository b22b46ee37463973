# shellcheck shell=sh
# Throwaway servers, each on a Unix socket of its own and never run as root. Needs common.sh.

# unprivileged COMMAND...: PostgreSQL refuses to run as root.
unprivileged() {
    if [ "$(id -u)" = 0 ]; then
        setpriv --reuid nobody --regid "$(id -g nobody)" --clear-groups "$@"
    else
        "$@"
    fi
}

# Sets `dir` to where build.sh installed, and enters `work`, which goes when the script ends.
open_workspace() {
    for build in stock spinpark; do
        [ -f "$1/$build/built-from" ] || die "$1 has no $build build: run build.sh $1"
    done
    dir=$(cd "$1" && pwd)
    unprivileged test -x "$dir/stock/bin/postgres" ||
        die "the servers run as the user nobody, who cannot reach $dir"

    for variable in $(env | sed -n 's/^\(PG[A-Z_]*\)=.*/\1/p'); do
        unset "$variable"
    done
    export LC_ALL=C PGUSER=postgres PGDATABASE=postgres
    work=$(mktemp -d)
    trap close_workspace EXIT
    trap 'exit 130' HUP INT TERM PIPE
    [ "$(id -u)" != 0 ] || chown nobody "$work"
    cd "$work" || exit
}

close_workspace() {
    for build in stock spinpark; do
        [ ! -f "$work/$build/postmaster.pid" ] || control $build stop -m immediate || true
    done
    rm -rf "$work"
}

# control BUILD ARGUMENTS...
control() {
    data=$work/$1 program=$dir/$1/bin/pg_ctl
    shift
    unprivileged "$program" --silent -D "$data" -l "$data.log" "$@"
}

# client BUILD PROGRAM ARGUMENTS...: both servers get the same client programs.
client() {
    socket=$work/$1 program=$dir/stock/bin/$2
    shift 2
    PGHOST=$socket "$program" "$@"
}

sql() {
    client "$1" psql -XAtq -v ON_ERROR_STOP=1 -c "$2"
}

# create_server BUILD SCALE CLIENTS: starts it, with pgbench's tables.
create_server() {
    unprivileged "$dir/$1/bin/initdb" --no-sync -A trust -U postgres "$work/$1" &&
        cat >>"$work/$1/postgresql.conf" <<END &&
listen_addresses = ''
unix_socket_directories = '$work/$1'
max_connections = $(($3 + 10))
shared_buffers = 256MB
shared_preload_libraries = pg_stat_statements
pg_stat_statements.track = none
autovacuum = off
fsync = off
END
        { control "$1" start || ! cat "$work/$1.log"; } && client "$1" pgbench -i -q -s "$2"
}

# eventually WHAT COMMAND...: waits up to a minute for the command to succeed.
eventually() {
    awaited=$1 give_up_at=$(($(date +%s) + 60))
    shift
    until "$@" >/dev/null 2>&1; do
        [ "$(date +%s)" -lt $give_up_at ] || die "gave up waiting for $awaited"
        sleep 0.05
    done
}

# spinlock_query ROWS: takes the WAL insertion spinlock a thousand times for each.
spinlock_query() {
    echo "select count(pg_current_wal_insert_lsn())" \
        "from generate_series(1, 1000) a, generate_series(1, $1) b"
}
