// spinpark for C++11 and later.
#ifndef SPINPARK_HPP
#define SPINPARK_HPP

#include "spinpark.h"

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <limits>
#include <mutex>
#include <thread>

namespace spinpark
{

namespace detail
{

// A function that ended by jumping to the unlock would be missing from a profile of the holders.
inline void stay_on_stack() noexcept
{
#ifdef __GNUC__
    __asm__ __volatile__("");
#endif
}

// Floating point, so that hours::max() and time_point::min() do not overflow on the way.
using wide_duration = std::chrono::duration<long double, std::nano>;

// Rounds up, and clamps to what the library takes.
inline std::uint64_t whole_nanoseconds(wide_duration time) noexcept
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
std::uint64_t time_until(const std::chrono::time_point<Clock, Duration> &deadline)
{
    const auto now = Clock::now();
    const wide_duration roughly =
        wide_duration(deadline.time_since_epoch()) - wide_duration(now.time_since_epoch());
    if (roughly > -std::chrono::seconds(1) && roughly < std::chrono::seconds(1))
        return now < deadline ? whole_nanoseconds(deadline - now) : 0;
    return whole_nanoseconds(roughly);
}

// Never gives up before `deadline` by its own clock, even one that is set back meanwhile.
template <class Lock, class Clock, class Duration>
bool lock_until(int (*lock_for)(Lock *, std::uint64_t), Lock *lock,
                const std::chrono::time_point<Clock, Duration> &deadline)
{
    for (std::uint64_t left = 0; lock_for(lock, left) != 0;) {
        left = time_until(deadline);
        if (left == 0)
            return false;
    }
    return true;
}

} // namespace detail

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
        detail::stay_on_stack();
    }

    bool try_lock() noexcept SPINPARK_ANNOTATE(__try_acquire_capability__(true))
    {
        return spinpark_trylock(&lock_) == 0;
    }

    template <class Rep, class Period>
    bool try_lock_for(const std::chrono::duration<Rep, Period> &timeout)
        SPINPARK_ANNOTATE(__try_acquire_capability__(true))
    {
        return spinpark_lock_for(&lock_, detail::whole_nanoseconds(timeout)) == 0;
    }

    template <class Clock, class Duration>
    bool try_lock_until(const std::chrono::time_point<Clock, Duration> &deadline)
        SPINPARK_ANNOTATE(__try_acquire_capability__(true))
    {
        return detail::lock_until(&spinpark_lock_for, &lock_, deadline);
    }

    // For the C functions: spinpark_name(), or spinpark_init() to share the lock between processes.
    native_handle_type native_handle() noexcept
    {
        return &lock_;
    }

  private:
    spinpark_t lock_ = SPINPARK_INIT;
};

// As std::condition_variable, on a spinpark::mutex. A global one needs no constructor to run.
class condition_variable
{
  public:
    using native_handle_type = spinpark_cond_t *;

    constexpr condition_variable() noexcept = default;
    condition_variable(const condition_variable &) = delete;
    condition_variable &operator=(const condition_variable &) = delete;

    ~condition_variable()
    {
        spinpark_cond_destroy(&cond_);
    }

    void notify_one() noexcept
    {
        spinpark_cond_signal(&cond_);
    }

    void notify_all() noexcept
    {
        spinpark_cond_broadcast(&cond_);
    }

    void wait(std::unique_lock<mutex> &lock) noexcept
        SPINPARK_ANNOTATE(__no_thread_safety_analysis__)
    {
        spinpark_cond_wait(&cond_, lock.mutex()->native_handle());
    }

    template <class Predicate> void wait(std::unique_lock<mutex> &lock, Predicate is_done)
    {
        while (!is_done())
            wait(lock);
    }

    template <class Rep, class Period>
    std::cv_status wait_for(std::unique_lock<mutex> &lock,
                            const std::chrono::duration<Rep, Period> &timeout)
    {
        return wait_before(lock, deadline_after(timeout)) ? std::cv_status::no_timeout
                                                          : std::cv_status::timeout;
    }

    template <class Rep, class Period, class Predicate>
    bool wait_for(std::unique_lock<mutex> &lock, const std::chrono::duration<Rep, Period> &timeout,
                  Predicate is_done)
    {
        for (const std::uint64_t deadline = deadline_after(timeout); !is_done();)
            if (!wait_before(lock, deadline))
                return is_done();
        return true;
    }

    // If the deadline's clock is set back meanwhile, the wait ends as a spurious wake-up does.
    template <class Clock, class Duration>
    std::cv_status wait_until(std::unique_lock<mutex> &lock,
                              const std::chrono::time_point<Clock, Duration> &deadline)
    {
        const std::chrono::duration<std::uint64_t, std::nano> left(detail::time_until(deadline));
        return wait_before(lock, deadline_after(left)) || detail::time_until(deadline) > 0
                   ? std::cv_status::no_timeout
                   : std::cv_status::timeout;
    }

    template <class Clock, class Duration, class Predicate>
    bool wait_until(std::unique_lock<mutex> &lock,
                    const std::chrono::time_point<Clock, Duration> &deadline, Predicate is_done)
    {
        while (!is_done())
            if (wait_until(lock, deadline) == std::cv_status::timeout)
                return is_done();
        return true;
    }

    native_handle_type native_handle() noexcept
    {
        return &cond_;
    }

  private:
    static std::uint64_t deadline_after(detail::wide_duration timeout) noexcept
    {
        const std::uint64_t now = spinpark_now();
        const std::uint64_t left = detail::whole_nanoseconds(timeout);
        return left > UINT64_MAX - now ? UINT64_MAX : now + left;
    }

    bool wait_before(std::unique_lock<mutex> &lock, std::uint64_t deadline) noexcept
        SPINPARK_ANNOTATE(__no_thread_safety_analysis__)
    {
        return spinpark_cond_wait_until(&cond_, lock.mutex()->native_handle(), deadline) == 0;
    }

    spinpark_cond_t cond_ = SPINPARK_COND_INIT;
};

// SharedTimedLockable and TimedLockable. Like spinpark::mutex, it needs no constructor to run.
class SPINPARK_ANNOTATE(__capability__("mutex")) shared_mutex
{
  public:
    using native_handle_type = spinpark_rwlock_t *;

    constexpr shared_mutex() noexcept = default;
    shared_mutex(const shared_mutex &) = delete;
    shared_mutex &operator=(const shared_mutex &) = delete;

    void lock() noexcept SPINPARK_ANNOTATE(__acquire_capability__())
        SPINPARK_ANNOTATE(__no_thread_safety_analysis__)
    {
        spinpark_rwlock_wrlock(&lock_);
    }

    void unlock() noexcept SPINPARK_ANNOTATE(__release_capability__())
        SPINPARK_ANNOTATE(__no_thread_safety_analysis__)
    {
        spinpark_rwlock_wrunlock(&lock_);
        detail::stay_on_stack();
    }

    bool try_lock() noexcept SPINPARK_ANNOTATE(__try_acquire_capability__(true))
    {
        return spinpark_rwlock_trywrlock(&lock_) == 0;
    }

    template <class Rep, class Period>
    bool try_lock_for(const std::chrono::duration<Rep, Period> &timeout)
        SPINPARK_ANNOTATE(__try_acquire_capability__(true))
    {
        return spinpark_rwlock_wrlock_for(&lock_, detail::whole_nanoseconds(timeout)) == 0;
    }

    template <class Clock, class Duration>
    bool try_lock_until(const std::chrono::time_point<Clock, Duration> &deadline)
        SPINPARK_ANNOTATE(__try_acquire_capability__(true))
    {
        return detail::lock_until(&spinpark_rwlock_wrlock_for, &lock_, deadline);
    }

    // With too many readers, the standard has it wait.
    void lock_shared() noexcept SPINPARK_ANNOTATE(__acquire_shared_capability__())
        SPINPARK_ANNOTATE(__no_thread_safety_analysis__)
    {
        while (spinpark_rwlock_rdlock(&lock_) != 0)
            std::this_thread::yield();
    }

    void unlock_shared() noexcept SPINPARK_ANNOTATE(__release_shared_capability__())
        SPINPARK_ANNOTATE(__no_thread_safety_analysis__)
    {
        spinpark_rwlock_rdunlock(&lock_);
        detail::stay_on_stack();
    }

    bool try_lock_shared() noexcept SPINPARK_ANNOTATE(__try_acquire_shared_capability__(true))
    {
        return spinpark_rwlock_tryrdlock(&lock_) == 0;
    }

    template <class Rep, class Period>
    bool try_lock_shared_for(const std::chrono::duration<Rep, Period> &timeout)
        SPINPARK_ANNOTATE(__try_acquire_shared_capability__(true))
    {
        return spinpark_rwlock_rdlock_for(&lock_, detail::whole_nanoseconds(timeout)) == 0;
    }

    template <class Clock, class Duration>
    bool try_lock_shared_until(const std::chrono::time_point<Clock, Duration> &deadline)
        SPINPARK_ANNOTATE(__try_acquire_shared_capability__(true))
    {
        return detail::lock_until(&spinpark_rwlock_rdlock_for, &lock_, deadline);
    }

    native_handle_type native_handle() noexcept
    {
        return &lock_;
    }

  private:
    spinpark_rwlock_t lock_ = SPINPARK_RWLOCK_INIT;
};

} // namespace spinpark

#endif
