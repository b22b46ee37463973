# shellcheck shell=sh disable=SC2034,SC2154 # it shares its variables with mutex.sh
# The races. run_NAME makes one run and checks its result, and prepare_NAME, if any, comes first.

# ---- Small programs of our own ----

prepare_uncontended() { compile "$here/uncontended.c"; }
use_alone() { timed 20000000 preloaded "$work/uncontended" "$1" 20000000 threaded; }
run_uncontended() { use_alone mutex; }

prepare_lone_recursive() { prepare_uncontended; }
run_lone_recursive() { use_alone recursive; }

prepare_lone_shared() { prepare_uncontended; }
run_lone_shared() { use_alone shared; }

prepare_lone_robust() { prepare_uncontended; }
run_lone_robust() { use_alone robust; }

prepare_lone_reader() { prepare_uncontended; }
run_lone_reader() { use_alone read; }

prepare_lone_writer() { prepare_uncontended; }
run_lone_writer() { use_alone write; }

prepare_lone_signal() { prepare_uncontended; }
run_lone_signal() { use_alone signal; }

prepare_one_thread() { prepare_uncontended; }
run_one_thread() { timed 20000000 preloaded "$work/uncontended" mutex 20000000; }

prepare_queue_2() { compile "$here/queue.c"; }
run_queue_2() { timed 400000 preloaded "$work/queue" 1 400000; }

prepare_queue_8() { prepare_queue_2; }
run_queue_8() { timed 200000 preloaded "$work/queue" 4 50000; }

prepare_barriers_2() { compile "$here/barriers.c"; }
run_barriers_2() { timed 10000 preloaded "$work/barriers" 2 10000; }

prepare_barriers_8() { prepare_barriers_2; }
run_barriers_8() { timed 5000 preloaded "$work/barriers" 8 5000; }

prepare_robust_20() { compile "$here/robust.c"; }
run_robust_20() { timed 800000 preloaded "$work/robust" 4 200000 20; }

prepare_robust_200() { prepare_robust_20; }
run_robust_200() { timed 200000 preloaded "$work/robust" 4 50000 200; }

prepare_robust_2000() { prepare_robust_20; }
run_robust_2000() { timed 32000 preloaded "$work/robust" 4 8000 2000; }

# Their CPU time drifts by a tenth from one second to the next, so both sides run at once.
prepare_idle_1() {
    compile "$here/idle_pool.c"
    together=yes
}
run_idle_1() { timed 2000 preloaded "$work/idle_pool" 1 2000; }

prepare_idle_4() { prepare_idle_1; }
run_idle_4() { timed 2000 preloaded "$work/idle_pool" 4 2000; }

# ---- Programs that contend ----

write_leveldb() { # THREADS
    rm -rf "$run.database"
    timed 40000 preloaded "$work/leveldb_writes" "$run.database" "$1" 40000
}

prepare_leveldb_writes_2() { compile "$here/leveldb_writes.c" -lleveldb; }
run_leveldb_writes_2() { write_leveldb 2; }

prepare_leveldb_writes_8() { prepare_leveldb_writes_2; }
run_leveldb_writes_8() { write_leveldb 8; }

prepare_openssl_2() { compile "$here/public_keys.c" -lcrypto; }
run_openssl_2() { timed 800 preloaded "$work/public_keys" 2 800; }

prepare_openssl_8() { prepare_openssl_2; }
run_openssl_8() { timed 800 preloaded "$work/public_keys" 8 800; }

run_kyoto() {
    timed 240000 preloaded kccachetest order -th 4 -rnd 20000
    printed '^ok$'
}

# It checks every value that it reads. Its two copies run at once, in alternate slots of the clock.
read_leveldb() { # THREADS
    rm -rf "$run.database"
    timed 1 preloaded "$work/leveldb_reads" "$run.database" "$1" "$place" "$round"
    read -r _ _ cpu <"$run"
    echo "$(cat "$run.out") 0.3 $cpu" >"$run"
}

prepare_leveldb_2() {
    compile "$root/tools/measure/races/record/leveldb_reads.c" -lleveldb
    together=yes
}
run_leveldb_2() { read_leveldb 2; }

prepare_leveldb_8() { prepare_leveldb_2; }
run_leveldb_8() { read_leveldb 8; }

run_sysbench_mutex() {
    timed 1600000 preloaded sysbench mutex --threads=8 --mutex-num=1 --mutex-locks=200000 \
        --mutex-loops=100 run
    printed 'total number of events: +8$'
}

run_sysbench_threads() {
    timed 100 preloaded sysbench threads --threads=8 --thread-locks=2 --events=100 --time=0 run
    printed 'total number of events: +100$'
}

# ---- Programs that barely contend ----

prepare_memcached() {
    memcached=$(command -v memcached) || {
        unpack memcached # installing it would start a service
        memcached=$build/memcached/usr/bin/memcached
    }
}

is_listening() { # PORT
    grep -qs ":$(printf %04X "$1") 0*:0000 0A" /proc/net/tcp /proc/net/tcp6
}

start_memcached() {
    port=$((20000 + $$ % 10000))
    while is_listening $port; do port=$((port + 1)); done
    start_server "$memcached" -u "$(id -un)" -l 127.0.0.1 -p $port -U 0 -t 4 -m 256
    await_server is_listening $port
}

run_memcached() {
    start_memcached
    timed 32000 plain memcaslap -s 127.0.0.1:$port -x 32000 -X 64 -w 1k -v 1 -T 2 -c 32
    stop_server
    printed '^cmd_get: [1-9]'
    for fault in get_misses verify_misses verify_failed; do printed "^$fault: 0\$"; done
}

# About a tenth of its capacity.
prepare_memcached_light() { prepare_memcached; }
run_memcached_light() {
    start_memcached
    timed 2000 plain /usr/bin/python3 "$here/light_client.py" "$port" 2000
    stop_server
}

# One program is Redis's server and its checker, and goes by the name that it is called by.
prepare_redis() { ln -sf "$(command -v redis-check-rdb)" "$work/redis-server"; }

run_redis() {
    socket=$work/redis.socket
    start_server "$work/redis-server" --port 0 --unixsocket "$socket" --dir "$work" --save '' \
        --io-threads 2 --io-threads-do-reads yes
    await_server test -S "$socket"
    timed 30000 plain redis-benchmark -s "$socket" -c 50 -n 30000 -q incr counter
    redis-cli -s "$socket" get counter >"$run.out"
    redis-cli -s "$socket" info stats >>"$run.out"
    stop_server
    printed '^30000$'
    printed '^io_threaded_writes_processed:[1-9]'
}

run_python() {
    timed 10000 preloaded /usr/bin/python3 "$here/pool.py"
    printed '^1287280$'
}

prepare_java() { /usr/bin/javac -d "$work" "$here/Smoke.java"; }
run_java() {
    timed 1 preloaded /usr/bin/java -XX:+UseG1GC -XX:-UsePerfData -Xmx64m -cp "$work" Smoke
    [ -f "$work/java.first" ] || cp "$run.out" "$work/java.first"
    cmp -s "$run.out" "$work/java.first" || wrong "its output differs from the plain run's"
}

compress() { # PROGRAM OPTION...
    timed 1 preloaded "$@" -c "$work/text"
    "$1" -dc <"$run.out" | cmp -s - "$work/text" || fail "$row: the data came back changed"
}

prepare_pigz() { seq 2000000 >"$work/text"; }
run_pigz() { compress pigz -p 8 -b 32; }

prepare_zstd() { seq 4000000 >"$work/text"; }
run_zstd() { compress zstd -T8 -B1M -6; }

# ---- Plain against plain ----

prepare_noise() { contender=''; }
run_noise() { run_kyoto; }
