// spinpark::condition_variable keeps the promises of std::condition_variable.
#include <spinpark.hpp>

#include "common.hpp"

#include <atomic>
#include <limits>
#include <memory>
#include <type_traits>

namespace
{

using namespace std::chrono;
using spinpark::condition_variable;
using unique_lock = std::unique_lock<spinpark::mutex>;

static_assert(sizeof(condition_variable) == sizeof(spinpark_cond_t), "adds nothing");
static_assert(std::is_standard_layout<condition_variable>::value, "as the standard's is");
static_assert(!std::is_move_constructible<condition_variable>::value, "waiters know its address");
static_assert(!std::is_move_assignable<condition_variable>::value, "waiters know its address");

spinpark::mutex mutex;
#ifdef __cpp_constinit
constinit
#endif
    condition_variable changed;

bool never()
{
    return false;
}

void threads_take_turns(int threads, void (condition_variable::*notify)())
{
    int turn = 0;
    run_threads(threads, [&](int id) {
        for (int mine = id; mine < 300; mine += threads) {
            unique_lock held(mutex);
            changed.wait(held, [&] { return turn == mine; });
            turn++;
            (changed.*notify)();
        }
    });
    CHECK_EQUAL(turn, 300);
}

void can_be_deleted_once_all_are_notified()
{
    std::unique_ptr<condition_variable> everyone_came(new condition_variable);
    int arrived = 0;
    run_threads(8, [&](int) {
        unique_lock held(mutex);
        if (++arrived == 8) {
            everyone_came->notify_all();
            everyone_came.reset();
        }
        while (arrived < 8)
            everyone_came->wait(held);
    });
    CHECK(!everyone_came);
}

template <class Rep, class Period, class... Predicate>
auto wait(unique_lock &held, duration<Rep, Period> limit, Predicate... is_done)
    -> decltype(changed.wait_for(held, limit, is_done...))
{
    return changed.wait_for(held, limit, is_done...);
}

template <class Clock, class Duration, class... Predicate>
auto wait(unique_lock &held, time_point<Clock, Duration> limit, Predicate... is_done)
    -> decltype(changed.wait_until(held, limit, is_done...))
{
    return changed.wait_until(held, limit, is_done...);
}

template <class Limit> void times_out(Limit limit)
{
    unique_lock held(mutex);
    int looks = 0;

    CHECK(wait(held, limit) == std::cv_status::timeout);
    CHECK(!wait(held, limit, never));
    CHECK(wait(held, limit, [&] { return ++looks == 2; })); // the last look decides
    CHECK(held.owns_lock() && spinpark_is_locked(mutex.native_handle()));
}

template <class Limit> void waits_for_notice(Limit limit)
{
    bool is_done = false;
    unique_lock held(mutex);
    std::thread notifier([&] {
        std::this_thread::sleep_for(milliseconds(5));
        const unique_lock also_held(mutex);
        is_done = true;
        changed.notify_one();
    });
    while (!is_done)
        CHECK(wait(held, limit) == std::cv_status::no_timeout);
    held.unlock();
    notifier.join();
}

void extreme_times_do_not_overflow()
{
    times_out(seconds(0));
    times_out(hours::min());
    times_out(duration<double>(std::numeric_limits<double>::quiet_NaN()));
    times_out(steady_clock::time_point::min());
    times_out(time_point<system_clock, hours>::min());

    waits_for_notice(hours::max());
    waits_for_notice(nanoseconds::max());
    waits_for_notice(duration<double>(std::numeric_limits<double>::infinity()));
    waits_for_notice(steady_clock::time_point::max());
    waits_for_notice(time_point<system_clock, hours>::max());
}

void notices_neither_shorten_nor_restart_a_timeout()
{
    std::atomic<bool> is_over(false);
    std::thread notifier([&] {
        for (; !is_over; std::this_thread::sleep_for(microseconds(100)))
            changed.notify_all();
    });
    unique_lock held(mutex);
    const auto start = steady_clock::now();
    CHECK(!changed.wait_for(held, milliseconds(20), never));
    CHECK(steady_clock::now() - start >= milliseconds(20));
    is_over = true;
    notifier.join();
}

// A wall clock that is set back by 20 ms just after a wait has first read it.
struct set_back_clock {
    using duration = nanoseconds;
    using time_point = std::chrono::time_point<set_back_clock>;

    static time_point now()
    {
        static int readings;
        return time_point(steady_clock::now().time_since_epoch() -
                          milliseconds(++readings > 2 ? 20 : 0));
    }
};

template <class Clock> void times_out_no_sooner_than_the_deadline(nanoseconds length)
{
    unique_lock held(mutex);
    const auto deadline = Clock::now() + length;
    CHECK(!changed.wait_until(held, deadline, never));
    CHECK(Clock::now() >= deadline);
}

} // namespace

int main()
{
    threads_take_turns(2, &condition_variable::notify_one);
    threads_take_turns(5, &condition_variable::notify_all);
    can_be_deleted_once_all_are_notified();
    extreme_times_do_not_overflow();
    notices_neither_shorten_nor_restart_a_timeout();
    times_out_no_sooner_than_the_deadline<steady_clock>(milliseconds(5));
    times_out_no_sooner_than_the_deadline<system_clock>(milliseconds(5));
    times_out_no_sooner_than_the_deadline<set_back_clock>(milliseconds(5));
    times_out_no_sooner_than_the_deadline<slow_clock>(milliseconds(5));
    times_out_no_sooner_than_the_deadline<creeping_clock>(nanoseconds(100));
}
