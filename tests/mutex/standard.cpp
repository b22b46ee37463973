// The standard library's mutexes and conditions, which are pthread's.
#include "check.h"

#include <chrono>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <shared_mutex>
#include <thread>
#include <vector>

static const int PAIRS = 3;
static const int ITEMS = 5000;

static void pass_items_through_a_queue()
{
    std::mutex mutex;
    std::condition_variable changed;
    std::deque<int> queue;
    std::vector<std::thread> threads;
    long long sum = 0;

    for (int i = 0; i < PAIRS; i++) {
        threads.emplace_back([&] {
            for (int item = 1; item <= ITEMS; item++) {
                std::unique_lock<std::mutex> guard(mutex);
                changed.wait(guard, [&] { return queue.size() < 16; });
                queue.push_back(item);
                changed.notify_all();
            }
        });
        threads.emplace_back([&] {
            for (int taken = 0; taken < ITEMS; taken++) {
                std::unique_lock<std::mutex> guard(mutex);
                CHECK(changed.wait_for(guard, std::chrono::minutes(1),
                                       [&] { return !queue.empty(); }));
                sum += queue.front();
                queue.pop_front();
                guard.unlock();
                changed.notify_all();
            }
        });
    }
    for (std::thread &thread : threads)
        thread.join();
    CHECK_EQUAL(sum, (ITEMS + 1LL) * ITEMS / 2 * PAIRS);
}

template <class Clock> static void time_out_and_then_succeed()
{
    std::timed_mutex mutex;

    mutex.lock();
    std::thread([&] {
        const auto deadline = Clock::now() + std::chrono::milliseconds(5);
        CHECK(!mutex.try_lock() && !mutex.try_lock_until(deadline) && Clock::now() >= deadline);
    }).join();
    std::thread patient([&] {
        CHECK(mutex.try_lock_until(Clock::now() + std::chrono::minutes(1)));
        mutex.unlock();
    });
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
    mutex.unlock();
    patient.join();
}

static void read_often_and_write_seldom()
{
    std::shared_timed_mutex mutex;
    std::vector<std::thread> threads;
    volatile int first = 0;
    volatile int second = 0;

    threads.reserve(PAIRS);
    for (int i = 0; i < PAIRS; i++)
        threads.emplace_back([&] {
            for (int turn = 0; turn < 10 * ITEMS; turn++) {
                if (turn % 1000) {
                    std::shared_lock<std::shared_timed_mutex> guard(mutex);
                    CHECK_EQUAL(first, second);
                    continue;
                }
                std::lock_guard<std::shared_timed_mutex> guard(mutex);
                first = first + 1;
                std::this_thread::yield();
                second = second + 1;
            }
        });
    for (std::thread &thread : threads)
        thread.join();
    CHECK_EQUAL(second, PAIRS * ITEMS / 100);
}

int main()
{
    read_often_and_write_seldom();
    pass_items_through_a_queue();
    time_out_and_then_succeed<std::chrono::steady_clock>();
    time_out_and_then_succeed<std::chrono::system_clock>();
}
