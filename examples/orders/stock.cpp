// The second service. It keeps its levels in memory.
#include <map>
#include <weft/server.hpp>

#include "shop.weft.h"

namespace {

using shop::v1::Items;
using shop::v1::Level;

class Shelves final : public shop::v1::Stock::Service {
 public:
  Level Deliver(weft::rpc::Context& /*context*/, const Items& items) override {
    check(items);
    const std::scoped_lock lock(mutex_);
    delivered_.notify_all();
    return level(levels_[items.item()] += items.count());
  }

  Level Reserve(weft::rpc::Context& context, const Items& items) override {
    check(items);
    std::unique_lock lock(mutex_);
    try {
      delivered_.wait(lock, [&] {
        return levels_.contains(items.item()) && levels_[items.item()] >= items.count();
      });
    } catch (const weft::Cancelled&) {
      context.request().log().info("gave up waiting for ", items.item());
      throw;
    }
    return level(levels_[items.item()] -= items.count());
  }

 private:
  static void check(const Items& items) {
    if (items.count() < 1)
      throw weft::Error(weft::Code::invalid_argument, "the count must be 1 or more");
  }

  static Level level(std::int64_t left) {
    Level reply;
    reply.set_left(left);
    return reply;
  }

  weft::Mutex mutex_;  // Guards the rest.
  weft::ConditionVariable delivered_;
  std::map<std::string, std::int64_t> levels_;
};

}  // namespace

int main(int argc, char** argv) {
  Shelves shelves;
  weft::App app;
  app.add(shelves).method("Reserve").timeout(
      std::chrono::seconds(20));  // For a caller that sets none.
  return app.main(argc, argv);
}
