#include "pool.hpp"

#include <array>
#include <stdexcept>

namespace orders {
namespace {

// A server that closes a connection says why first, so it takes a second read to see the end.
bool is_alive(PGconn* connection) {
  for (int read = 0; read < 2; ++read) {
    if (PQconsumeInput(connection) == 0) return false;
  }
  return true;
}

Pool::Rows execute(PGconn* connection, const char* statement,
                   std::initializer_list<std::string> parameters) {
  std::vector<const char*> values;
  for (const std::string& parameter : parameters) values.push_back(parameter.c_str());
  const std::unique_ptr<PGresult, decltype(&PQclear)> result(
      PQexecParams(connection, statement, static_cast<int>(values.size()), nullptr, values.data(),
                   nullptr, nullptr, 0),
      PQclear);
  const ExecStatusType status = PQresultStatus(result.get());
  if (status != PGRES_TUPLES_OK && status != PGRES_COMMAND_OK) {
    throw std::runtime_error(PQerrorMessage(connection));
  }
  Pool::Rows rows(PQntuples(result.get()));
  for (int row = 0; row < std::ssize(rows); ++row) {
    for (int column = 0; column < PQnfields(result.get()); ++column) {
      rows[row].emplace_back(PQgetvalue(result.get(), row, column));
    }
  }
  return rows;
}

}  // namespace

Pool::Rows Pool::query(const char* statement, std::initializer_list<std::string> parameters) {
  vacancies_.acquire();  // Parks only the task, so a queue for the pool takes no threads.
  const std::scoped_lock vacancy(std::adopt_lock, vacancies_);
  // libpq blocks its thread. Saying so lets the other tasks move to another one at once.
  return weft::blocking([&] {
    Connection connection = take();
    Rows rows = execute(connection.get(), statement, parameters);
    const std::scoped_lock lock(lock_);
    idle_.push_back(std::move(connection));  // One that failed is closed instead.
    return rows;
  });
}

Pool::Connection Pool::take() {
  {
    const std::scoped_lock lock(lock_);
    while (!idle_.empty()) {
      Connection connection = std::move(idle_.back());
      idle_.pop_back();
      if (is_alive(connection.get())) return connection;
    }
  }
  const std::array<const char*, 4> keys{"application_name", "connect_timeout", "dbname", nullptr};
  const std::array<const char*, 4> values{"orders", "10", url_.c_str(), nullptr};
  Connection connection(PQconnectdbParams(keys.data(), values.data(), 1), PQfinish);
  if (PQstatus(connection.get()) != CONNECTION_OK)
    throw std::runtime_error(PQerrorMessage(connection.get()));
  return connection;
}

}  // namespace orders
