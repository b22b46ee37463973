// Threads and awkward clocks for the tests of spinpark.hpp.
#ifndef TESTS_CXX_COMMON_HPP
#define TESTS_CXX_COMMON_HPP

#include "check.h"

#include <chrono>
#include <thread>
#include <vector>

template <class Body> void run_threads(int count, Body body)
{
    std::vector<std::thread> threads(count);
    for (int i = 0; i < count; i++)
        threads[i] = std::thread(body, i);
    for (std::thread &thread : threads)
        thread.join();
}

struct slow_clock {
    using duration = std::chrono::nanoseconds;
    using time_point = std::chrono::time_point<slow_clock>;

    static time_point now()
    {
        return time_point(std::chrono::steady_clock::now().time_since_epoch() / 4);
    }
};

// Moves one nanosecond at each reading, at a time when a double counts in steps of 256.
struct creeping_clock {
    using duration = std::chrono::nanoseconds;
    using time_point = std::chrono::time_point<creeping_clock>;

    static time_point now()
    {
        static duration time(1800000000000000000);
        return time_point(++time);
    }
};

#endif
