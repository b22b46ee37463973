// spinpark for C++11 and later.
#ifndef SPINPARK_HPP
#define SPINPARK_HPP

#include "spinpark.h"

#include <chrono>
#include <cstdint>
#include <limits>

namespace spinpark
{

// TimedLockable, not recursive, and the size of a spinpark_t. A global one needs no constructor to
// run and no destructor, so it can be used before main() and after exit().
class SPINPARK_ANNOTATE(__capability__("mutex")) mutex
{
  public:
    using native_handle_type = spinpark_t *;

    constexpr mutex() noexcept = default;
    mutex(const mutex &) = delete;
    mutex &operator=(const mutex &) = delete;

    void lock() noexcept SPINPARK_ANNOTATE(__acquire_capability__())
        SPINPARK_ANNOTATE(__no_thread_safety_analysis__)
    {
        spinpark_lock(&lock_);
    }

    void unlock() noexcept SPINPARK_ANNOTATE(__release_capability__())
        SPINPARK_ANNOTATE(__no_thread_safety_analysis__)
    {
        spinpark_unlock(&lock_);
    }

    bool try_lock() noexcept SPINPARK_ANNOTATE(__try_acquire_capability__(true))
    {
        return spinpark_trylock(&lock_) == 0;
    }

    template <class Rep, class Period>
    bool try_lock_for(const std::chrono::duration<Rep, Period> &timeout)
        SPINPARK_ANNOTATE(__try_acquire_capability__(true))
    {
        return spinpark_lock_for(&lock_, whole_nanoseconds(timeout)) == 0;
    }

    // Never gives up before `deadline` by its own clock, even one that is set back meanwhile.
    template <class Clock, class Duration>
    bool try_lock_until(const std::chrono::time_point<Clock, Duration> &deadline)
        SPINPARK_ANNOTATE(__try_acquire_capability__(true))
            SPINPARK_ANNOTATE(__no_thread_safety_analysis__)
    {
        for (std::uint64_t left = 0; spinpark_lock_for(&lock_, left) != 0;) {
            left = time_until(deadline);
            if (left == 0)
                return false;
        }
        return true;
    }

    // For the C functions: spinpark_name(), or spinpark_init() to share the lock between processes.
    native_handle_type native_handle() noexcept
    {
        return &lock_;
    }

  private:
    // Floating point, so that hours::max() and time_point::min() do not overflow on the way.
    using wide_duration = std::chrono::duration<long double, std::nano>;

    // Rounds up, and clamps to what the library takes.
    static std::uint64_t whole_nanoseconds(wide_duration time) noexcept
    {
        // The conversion may have rounded down, as long double can be as narrow as double.
        const long double count = time.count() * (1 + std::numeric_limits<long double>::epsilon());
        if (!(count > 0))
            return 0;
        if (count >= static_cast<long double>(UINT64_MAX))
            return UINT64_MAX;
        const auto whole = static_cast<std::uint64_t>(count);
        return static_cast<long double>(whole) < count ? whole + 1 : whole;
    }

    // 0 only once the deadline has come. A double cannot tell today's nanoseconds apart, so the
    // last stretch is counted in the clock's own type, in which a distant time would overflow.
    template <class Clock, class Duration>
    static std::uint64_t time_until(const std::chrono::time_point<Clock, Duration> &deadline)
    {
        const auto now = Clock::now();
        const wide_duration roughly =
            wide_duration(deadline.time_since_epoch()) - wide_duration(now.time_since_epoch());
        if (roughly > -std::chrono::seconds(1) && roughly < std::chrono::seconds(1))
            return now < deadline ? whole_nanoseconds(deadline - now) : 0;
        return whole_nanoseconds(roughly);
    }

    spinpark_t lock_ = SPINPARK_INIT;
};

} // namespace spinpark

#endif
