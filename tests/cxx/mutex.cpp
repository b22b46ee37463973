// spinpark::mutex keeps the standard's promises, and the standard library takes it.
#include <spinpark.hpp>

#include "common.hpp"

#include <atomic>
#include <condition_variable>
#include <limits>
#include <mutex>
#include <thread>
#include <type_traits>

namespace
{

using namespace std::chrono;
using unique_lock = std::unique_lock<spinpark::mutex>;

static_assert(sizeof(spinpark::mutex) == sizeof(spinpark_t), "adds nothing to the lock");
static_assert(std::is_standard_layout<spinpark::mutex>::value, "as std::mutex is");
static_assert(std::is_trivially_destructible<spinpark::mutex>::value, "usable after exit()");
static_assert(!std::is_move_constructible<spinpark::mutex>::value, "waiters know its address");
static_assert(!std::is_move_assignable<spinpark::mutex>::value, "waiters know its address");
static_assert((static_cast<void>(spinpark::mutex()), true), "constexpr-constructible");

spinpark::mutex first;
spinpark::mutex second;

void excludes_in_either_lock_order()
{
    long total = 0;
    run_threads(4, [&](int id) {
        spinpark::mutex &outer = id % 2 ? first : second;
        spinpark::mutex &inner = id % 2 ? second : first;
        for (int i = 0; i < 20000; i++) {
#if __cplusplus >= 201703L
            const std::scoped_lock both(outer, inner);
#else
            std::lock(outer, inner);
            const unique_lock one(outer, std::adopt_lock);
            const unique_lock other(inner, std::adopt_lock);
#endif
            CHECK(spinpark_is_locked(first.native_handle()));
            total++;
        }
    });
    CHECK_EQUAL(total, 4 * 20000);
}

// std::lock() and std::scoped_lock take their second lock by try_lock().
void locking_in_pairs_starves_nobody()
{
    std::atomic<bool> served(false);

    std::lock(second, first);
    std::thread waiter([&] {
        const unique_lock held(first);
        served = true;
    });
    for (int turns = 0; !served; turns++) {
        CHECK(turns < 2000);
        std::this_thread::sleep_for(microseconds(250));
        second.unlock();
        first.unlock();
        std::lock(second, first);
    }
    first.unlock();
    second.unlock();
    waiter.join();
}

void serves_a_condition_variable()
{
    std::condition_variable_any changed;
    int turn = 0;
    run_threads(3, [&](int id) {
        for (int mine = id; mine < 300; mine += 3) {
            unique_lock guard(first);
            changed.wait(guard, [&] { return turn == mine; });
            turn++;
            changed.notify_all();
        }
    });
    CHECK_EQUAL(turn, 300);
}

template <class Limit> bool takes(Limit limit)
{
    return unique_lock(first, limit).owns_lock();
}

template <class Limit> void tries_once(Limit limit)
{
    CHECK(takes(limit));
    const unique_lock held(first);
    CHECK(!takes(limit));
}

// Lets go only once the waiter has begun to wait, or has wrongly given up.
template <class Limit> void waits_for_release(Limit limit)
{
    std::atomic<bool> started(false);
    unique_lock held(first);
    std::thread waiter([&] {
        started = true;
        CHECK(takes(limit));
    });
    while (!started)
        std::this_thread::yield();
    std::this_thread::sleep_for(milliseconds(10));
    held.unlock();
    waiter.join();
}

void extreme_times_do_not_overflow()
{
    tries_once(std::try_to_lock);
    tries_once(seconds(0));
    tries_once(seconds(-1));
    tries_once(hours::min());
    tries_once(duration<double, std::pico>(0.5));
    tries_once(duration<double>(std::numeric_limits<double>::quiet_NaN()));
    tries_once(steady_clock::time_point::min());
    tries_once(time_point<system_clock, hours>::min());

    waits_for_release(hours::max());
    waits_for_release(nanoseconds::max());
    waits_for_release(duration<double>(std::numeric_limits<double>::infinity()));
    waits_for_release(steady_clock::time_point::max());
    waits_for_release(time_point<system_clock, hours>::max());
}

template <class Clock>
void gives_up_no_sooner_than_the_deadline(nanoseconds wait = milliseconds(10))
{
    const unique_lock held(first);
    const auto deadline = Clock::now() + wait;
    CHECK(!takes(deadline));
    CHECK(Clock::now() >= deadline);
}

void gives_up_no_sooner_than_the_timeout()
{
    const unique_lock held(first);
    const auto start = steady_clock::now();
    CHECK(!takes(duration<double>(0.01)));
    CHECK(steady_clock::now() - start >= milliseconds(10));
}

} // namespace

int main()
{
    excludes_in_either_lock_order();
    locking_in_pairs_starves_nobody();
    serves_a_condition_variable();
    extreme_times_do_not_overflow();
    gives_up_no_sooner_than_the_timeout();
    gives_up_no_sooner_than_the_deadline<steady_clock>();
    gives_up_no_sooner_than_the_deadline<system_clock>();
    gives_up_no_sooner_than_the_deadline<slow_clock>();
    gives_up_no_sooner_than_the_deadline<creeping_clock>(nanoseconds(100));
}
