#pragma once

#include <initializer_list>
#include <vector>
#include <weft/scheduler.hpp>

#include "postgres.hpp"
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
  using Rows = std::vector<std::vector<std::string>>;

  Rows query(const char* statement, std::initializer_list<std::string> parameters = {});

  weft::Pool<postgres::Connection> pool_;
};

}  // namespace orders
