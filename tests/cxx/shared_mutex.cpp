// spinpark::shared_mutex keeps the standard's promises, and the standard library takes it.
#include <spinpark.hpp>

#include "common.hpp"

#include <atomic>
#include <type_traits>
#if __cplusplus >= 201402L
#include <shared_mutex>
#endif

namespace
{

using namespace std::chrono;
using spinpark::shared_mutex;
using unique_lock = std::unique_lock<shared_mutex>;

static_assert(sizeof(shared_mutex) == sizeof(spinpark_rwlock_t), "adds nothing to the lock");
static_assert(std::is_standard_layout<shared_mutex>::value, "as std::shared_mutex is");
static_assert(std::is_trivially_destructible<shared_mutex>::value, "usable after exit()");
static_assert(!std::is_move_constructible<shared_mutex>::value, "waiters know its address");
static_assert(!std::is_move_assignable<shared_mutex>::value, "waiters know its address");
static_assert((static_cast<void>(shared_mutex()), true), "constexpr-constructible");

shared_mutex mutex;

void readers_never_see_half_a_write()
{
    long first = 0;
    long second = 0;
    run_threads(4, [&](int) {
        for (int i = 0; i < 10000; i++) {
            if (i % 10 == 0) {
                const std::lock_guard<shared_mutex> writing(mutex);
                first++;
                std::atomic_signal_fence(std::memory_order_seq_cst);
                second++;
            }
            mutex.lock_shared();
            CHECK_EQUAL(first, second);
            mutex.unlock_shared();
        }
    });
    CHECK_EQUAL(second, 4 * 1000);
}

void a_reader_admits_only_readers()
{
    mutex.lock_shared();
    run_threads(1, [](int) {
        CHECK(!mutex.try_lock());
        CHECK(!mutex.try_lock_for(hours::min()));
        CHECK(!mutex.try_lock_until(steady_clock::time_point::min()));
        CHECK(mutex.try_lock_shared());
        CHECK(mutex.try_lock_shared_for(hours::min()));
        CHECK(mutex.try_lock_shared_until(steady_clock::time_point::min()));
        for (int i = 0; i < 3; i++)
            mutex.unlock_shared();
    });
    mutex.unlock_shared();
    CHECK_EQUAL(spinpark_rwlock_destroy(mutex.native_handle()), 0);
}

template <class Clock> void gives_up_no_sooner_than_the_deadline(nanoseconds wait)
{
    const unique_lock writing(mutex);
    const auto deadline = Clock::now() + wait;
    CHECK(!mutex.try_lock_shared());
    CHECK(!mutex.try_lock_shared_until(deadline));
    CHECK(Clock::now() >= deadline);
    CHECK(!mutex.try_lock_until(deadline + wait));
    CHECK(Clock::now() >= deadline + wait);
}

void gives_up_no_sooner_than_the_timeout()
{
    const unique_lock writing(mutex);
    const auto start = steady_clock::now();
    CHECK(!mutex.try_lock_shared_for(duration<double>(0.005)));
    CHECK(!mutex.try_lock_for(milliseconds(5)));
    CHECK(steady_clock::now() - start >= milliseconds(10));
}

void distant_times_do_not_overflow()
{
    unique_lock writing(mutex);
    run_threads(5, [&](int id) {
        if (id == 0) {
            std::this_thread::sleep_for(milliseconds(10));
            writing.unlock();
        } else if (id <= 2) {
            CHECK(id == 1 ? mutex.try_lock_shared_for(hours::max())
                          : mutex.try_lock_shared_until(system_clock::time_point::max()));
            mutex.unlock_shared();
        } else {
            CHECK(id == 3 ? mutex.try_lock_for(hours::max())
                          : mutex.try_lock_until(steady_clock::time_point::max()));
            mutex.unlock();
        }
    });
}

#if __cplusplus >= 201402L
void serves_shared_lock_and_a_condition_variable()
{
    std::condition_variable_any changed;
    bool is_ready = false;
    run_threads(4, [&](int id) {
        if (id == 3) {
            const unique_lock writing(mutex);
            is_ready = true;
            changed.notify_all();
            return;
        }
        std::shared_lock<shared_mutex> reading(mutex, hours(1));
        CHECK(reading.owns_lock());
        changed.wait(reading, [&] { return is_ready; });
        CHECK(!mutex.try_lock());
    });
}
#endif

} // namespace

int main()
{
    readers_never_see_half_a_write();
    gives_up_no_sooner_than_the_timeout();
    gives_up_no_sooner_than_the_deadline<system_clock>(milliseconds(5));
    gives_up_no_sooner_than_the_deadline<slow_clock>(milliseconds(5));
    gives_up_no_sooner_than_the_deadline<creeping_clock>(nanoseconds(100));
    distant_times_do_not_overflow();
#if __cplusplus >= 201402L
    serves_shared_lock_and_a_condition_variable();
#endif
    a_reader_admits_only_readers();
}
