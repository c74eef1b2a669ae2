#pragma once

#include <libpq-fe.h>

#include <initializer_list>
#include <memory>
#include <mutex>
#include <string>
#include <vector>
#include <weft/scheduler.hpp>

namespace orders {

/// At most `size` connections, each opened when it is first needed. Any task may use it.
class Pool {
 public:
  using Rows = std::vector<std::vector<std::string>>;

  Pool(std::string url, int size) : url_(std::move(url)), vacancies_(size) {}

  /// Waits for a free connection. Throws `std::runtime_error` and `weft::Cancelled`.
  Rows query(const char* statement, std::initializer_list<std::string> parameters = {});

 private:
  using Connection = std::unique_ptr<PGconn, decltype(&PQfinish)>;

  Connection take();

  const std::string url_;
  weft::Semaphore vacancies_;
  std::mutex lock_;  // Guards the rest.
  std::vector<Connection> idle_;
};

}  // namespace orders
