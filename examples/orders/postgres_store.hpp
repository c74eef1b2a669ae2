#pragma once

#include "pool.hpp"
#include "store.hpp"

namespace orders {

class PostgresStore : public Store {
 public:
  /// Creates the table if it is missing.
  PostgresStore(std::string url, int connections);

  Order place(const std::string& item, int count) override;
  std::optional<Order> find(std::int64_t id) override;
  std::int64_t count_slowly(std::chrono::duration<double> delay) override;

  void expire_older_than(std::chrono::duration<double> age);

 private:
  Pool pool_;
};

}  // namespace orders
