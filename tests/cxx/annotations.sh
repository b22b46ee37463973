#!/bin/sh
# Clang's -Wthread-safety accepts right use of both headers, and names each kind of wrong use.
set -eu

include=$(dirname "$0")/../../include
command -v clang >/dev/null || { echo "skipped: needs clang" && exit 77; }

C_PRELUDE='#include <spinpark.h>
spinpark_t m = SPINPARK_INIT;'
CXX_PRELUDE='#include <spinpark.hpp>
spinpark::mutex m;
extern std::chrono::seconds second;
extern std::chrono::steady_clock::time_point deadline;'

compile() { # STATEMENTS [FLAG]...
    statements=$1
    shift
    printf '%s\n' "$prelude" 'int n __attribute__((guarded_by(m)));' "void f(void) { $statements }" |
        clang -x "$language" -fsyntax-only -Wall -Wextra -Wthread-safety -I"$include" "$@" - 2>&1
}

accepts() {
    output=$(compile "$@") && [ -z "$output" ] && return
    printf 'failed: %s should pass, but:\n%s\n' "$1" "$output"
    exit 1
}

warns() { # WARNING STATEMENTS
    compile "$2" | grep -q "warning: .*$1" && return
    echo "failed: $2 should warn of '$1'"
    exit 1
}

check() { # LOCK UNLOCK TRY...
    lock=$1 unlock=$2
    shift 2
    accepts "$lock; n++; $unlock;"
    warns 'requires holding' "$lock; $unlock; n++;"
    warns 'still held' "$lock;"
    warns 'already held' "$lock; $lock; $unlock;"
    warns 'not held' "$unlock;"
    for try; do
        accepts "if ($try) { n++; $unlock; }"
        warns 'requires holding' "if ($try) $unlock; else n++;"
    done
    accepts "$lock;" -DSPINPARK_NO_ANNOTATIONS -Wno-thread-safety-attributes
}

language=c prelude=$C_PRELUDE
check 'spinpark_lock(&m)' 'spinpark_unlock(&m)' \
    'spinpark_trylock(&m) == 0' '!spinpark_lock_for(&m, 1)' 'spinpark_lock_until(&m, 1) == 0'

prelude="#define SPINPARK_INLINE
$C_PRELUDE"
check 'spinpark_lock(&m)' 'spinpark_unlock(&m)' 'spinpark_trylock(&m) == 0' '!spinpark_lock_for(&m, 1)'

check_shared() { # LOCK UNLOCK EXCLUSIVE-UNLOCK TRY...
    lock=$1 unlock=$2 exclusive_unlock=$3
    shift 3
    accepts "$lock; use(n); $unlock;"
    warns 'requires holding .* exclusively' "$lock; n++; $unlock;"
    warns 'requires holding' "$lock; $unlock; use(n);"
    warns 'still held' "$lock;"
    warns 'expected shared access' "$lock; $exclusive_unlock;"
    for try; do
        accepts "if ($try) { use(n); $unlock; }"
        warns 'requires holding .* exclusively' "if ($try) { n++; $unlock; }"
    done
}

prelude="$C_PRELUDE
spinpark_cond_t c;"
for wait in 'wait(&c, &m)' 'wait_for(&c, &m, 1)' 'wait_until(&c, &m, 1)'; do
    accepts "spinpark_lock(&m); while (!n) spinpark_cond_$wait; spinpark_unlock(&m);"
    warns 'requires holding' "spinpark_cond_$wait;"
done

prelude='#include <spinpark.h>
spinpark_rwlock_t m = SPINPARK_RWLOCK_INIT;
void use(int);'
rw=spinpark_rwlock
check "${rw}_wrlock(&m)" "${rw}_wrunlock(&m)" \
    "!${rw}_trywrlock(&m)" "!${rw}_wrlock_for(&m, 1)" "!${rw}_wrlock_until(&m, 1)"
check_shared "${rw}_rdlock(&m)" "${rw}_rdunlock(&m)" "${rw}_wrunlock(&m)" \
    "!${rw}_tryrdlock(&m)" "!${rw}_rdlock_for(&m, 1)" "!${rw}_rdlock_until(&m, 1)"

language=c++ prelude=$CXX_PRELUDE
check 'm.lock()' 'm.unlock()' 'm.try_lock()' 'm.try_lock_for(second)' 'm.try_lock_until(deadline)'
accepts 'spinpark::condition_variable c; std::unique_lock<spinpark::mutex> held(m);
    c.wait(held); c.wait_for(held, second); c.wait_until(held, deadline, [] { return true; });'

prelude="$(echo "$CXX_PRELUDE" | sed s/::mutex/::shared_mutex/)
void use(int);"
check 'm.lock()' 'm.unlock()' 'm.try_lock()' 'm.try_lock_for(second)' 'm.try_lock_until(deadline)'
check_shared 'm.lock_shared()' 'm.unlock_shared()' 'm.unlock()' \
    'm.try_lock_shared()' 'm.try_lock_shared_for(second)' 'm.try_lock_shared_until(deadline)'
