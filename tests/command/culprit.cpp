// A C++ program to record, in which one member function keeps another waiting.
#include <atomic>
#include <chrono>
#include <mutex>
#include <thread>

namespace shop
{
template <typename Item> class Inventory
{
  public:
    __attribute__((always_inline)) void recount(const std::atomic<bool> &has_customer)
    {
        const std::lock_guard<std::mutex> guard(mutex);
        is_counting = true;
        while (!has_customer)
            std::this_thread::yield();
        std::this_thread::sleep_for(std::chrono::milliseconds(100));
    } // the release

    __attribute__((noinline)) void
    sell_an_item_with_a_name_that_is_longer_than_any_column(Item item)
    {
        const std::lock_guard<std::mutex> guard(mutex); // the wait
        sold += item;
    }

    std::atomic<bool> is_counting{false}; // NOLINT(misc-non-private-member-variables-in-classes)

  private:
    std::mutex mutex;
    Item sold = 0;
};

Inventory<long> inventory;
} // namespace shop

int main()
{
    for (int round = 0; round < 3; round++) {
        std::atomic<bool> has_customer{false};
        std::thread customer([&] {
            while (!shop::inventory.is_counting.exchange(false))
                std::this_thread::yield();
            has_customer = true;
            shop::inventory.sell_an_item_with_a_name_that_is_longer_than_any_column(round);
        });
        shop::inventory.recount(has_customer);
        customer.join();
    }
}
