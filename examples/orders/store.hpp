#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

namespace orders {

struct Order {
  std::int64_t id = 0;
  std::string item;
  int count = 0;
  bool expired = false;
};

/// What the routes need of a database.
class Store {
 public:
  virtual ~Store() = default;

  virtual Order place(const std::string& item, int count) = 0;
  virtual std::optional<Order> find(std::int64_t id) = 0;
  virtual std::int64_t count_slowly(std::chrono::duration<double> delay) = 0;
};

}  // namespace orders
