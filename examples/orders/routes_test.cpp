#include "routes.hpp"

#include <gtest/gtest.h>

#include <vector>

namespace orders {
namespace {

class MemoryStore : public Store {
 public:
  Order place(const std::string& item, int count) override {
    return orders_.emplace_back(Order{std::ssize(orders_) + 1, item, count});
  }
  std::optional<Order> find(std::int64_t id) override {
    if (id < 1 || id > std::ssize(orders_)) return std::nullopt;
    return orders_[id - 1];
  }
  std::int64_t count_slowly(std::chrono::duration<double> /*delay*/) override {
    return std::ssize(orders_);
  }

 private:
  std::vector<Order> orders_;
};

class Routes : public testing::Test {
 protected:
  Routes() { add_routes(app_, store_, "sesame"); }

  weft::TestReply ask(const char* method, const char* target, const char* body = "",
                      const char* authorization = "Bearer sesame") {
    return app_.test({method, target, {{"Authorization", authorization}}, body});
  }

 private:
  MemoryStore store_;
  weft::App app_;
};

TEST_F(Routes, PlacedOrderCanBeFetched) {
  EXPECT_EQ(ask("POST", "/orders", R"({"item":"tea","count":2})").headers.get("Location"),
            "/orders/1");
  EXPECT_EQ(ask("GET", "/orders/1").body, R"({"id":1,"item":"tea","count":2,"expired":false})");
  EXPECT_EQ(ask("GET", "/orders/2").status, 404);
}

TEST_F(Routes, WrongTokenIsRefused) {
  for (const char* authorization :
       {"", "Bearer", "Bearer sesam", "Bearer sesame2", "Basic sesame"}) {
    EXPECT_EQ(ask("GET", "/report", "", authorization).status, 401);
  }
}

TEST_F(Routes, BadOrderIsRefusedAndNotStored) {
  EXPECT_EQ(ask("POST", "/orders", R"({"item":"tea"})").status, 400);
  EXPECT_EQ(ask("POST", "/orders", R"({"item":"tea","count":0})").status, 422);
  EXPECT_EQ(ask("GET", "/report").body, R"({"orders":0})");
}

}  // namespace
}  // namespace orders
