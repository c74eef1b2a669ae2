#include <algorithm>
#include <atomic>
#include <weft/server.hpp>

#include "checkout.hpp"
#include "postgres_store.hpp"
#include "routes.hpp"

using namespace std::chrono_literals;

int main(int argc, char** argv) {
  std::string token;
  std::string url;
  std::string stock = "127.0.0.1:9080";
  int connections = 80;
  std::chrono::milliseconds expire_after = 24h;
  std::optional<orders::PostgresStore> store;
  std::optional<orders::Checkout> checkout;
  std::atomic<bool> database_answers = true;

  weft::App app;
  app.settings([&](weft::config::Section& section) {
    section.add("token", token, "The bearer token that clients must send").required();
    section.add("expire_after", expire_after, "How long an order stays open").range(1ms, 8760h);
    section.add("stock", stock, "Where the stock service is");
    weft::config::Section& database = section.section("database");
    database.add("url", url, "A libpq connection string").required();
    database.add("connections", connections, "The pool's size").range(1, 400);
  });

  app.on_start([&] {
    orders::add_routes(app, store.emplace(url, connections), token);
    app.add(checkout.emplace(*store, stock)).use(orders::require_bearer(token));
  });

  app.background("expiry", [&] {
    for (weft::Ticker ticker(std::min<weft::Duration>(expire_after, 10s));; ticker.wait()) {
      try {
        store->expire_older_than(expire_after);
        database_answers = true;
      } catch (const std::runtime_error& error) {  // Not weft::Cancelled, which ends the job.
        database_answers = false;
        weft::logger().warn("orders could not be expired: ", error.what());
      }
    }
  });
  // Not a query of its own: that would wait for the pool, and so fail for load alone.
  app.ready_when("database", [&] { return database_answers.load(); });

  return app.main(argc, argv);
}
