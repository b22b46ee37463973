// A C++ program to record, whose two holders are lambdas that a dispatcher runs. A test builds it.
#include <spinpark.hpp>

#include <atomic>
#include <functional>
#include <mutex>
#include <thread>

#ifndef MUTEX
#define MUTEX std::mutex
#endif

static MUTEX table;
static std::atomic<int> steps;

static __attribute__((noinline)) void dispatch(const std::function<void()> &task)
{
    task();
    steps++;
}

static __attribute__((noinline)) void keep_waiting(std::thread &victim, int milliseconds)
{
    std::atomic<bool> has_started{false};

    victim = std::thread([&] {
        has_started = true;
        const std::lock_guard<MUTEX> guard(table);
    });
    while (!has_started)
        std::this_thread::yield();
    std::this_thread::sleep_for(std::chrono::milliseconds(milliseconds));
}

int main()
{
    std::thread victim;

    dispatch([&] {
        const std::lock_guard<MUTEX> guard(table);
        keep_waiting(victim, 100);
        steps++;
    });
    victim.join();
    dispatch([&] {
        const std::lock_guard<MUTEX> guard(table);
        keep_waiting(victim, 101);
        steps++;
    });
    victim.join();
}
