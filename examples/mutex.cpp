// Link it, from C++: spinpark::mutex goes wherever std::timed_mutex does.
#include <spinpark.hpp>

#include <cstdio>
#include <mutex>
#include <thread>

int main()
{
    spinpark::mutex mutex;
    long sold = 0;
    const auto sell = [&] {
        for (int i = 0; i < 100000; i++) {
            const std::lock_guard<spinpark::mutex> guard(mutex);
            sold++;
        }
    };

    std::thread other(sell);
    sell();
    other.join();

    std::printf("sold %ld on spinpark %s\n", sold, spinpark_version());
    return sold == 200000 ? 0 : 1;
}
