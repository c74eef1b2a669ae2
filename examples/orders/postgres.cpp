#include "postgres.hpp"

#include <array>
#include <stdexcept>
#include <weft/scheduler.hpp>

namespace orders::postgres {
namespace {

void require(bool succeeded, const PGconn* connection) {
  if (!succeeded) throw std::runtime_error(PQerrorMessage(connection));
}

void flush(PGconn* connection) {
  for (int left = PQflush(connection); left != 0; left = PQflush(connection)) {
    require(left > 0, connection);
    weft::wait_readable_or_writable(PQsocket(connection));
    require(PQconsumeInput(connection) == 1, connection);
  }
}

Result next_result(PGconn* connection) {
  while (PQisBusy(connection) == 1) {
    weft::wait_readable(PQsocket(connection));
    require(PQconsumeInput(connection) == 1, connection);
  }
  return {PQgetResult(connection), PQclear};
}

// Closing the connection would leave the query running. The caller need not wait for this.
void cancel_query(PGconn* connection) {
  std::unique_ptr<PGcancel, decltype(&PQfreeCancel)> cancel(PQgetCancel(connection), PQfreeCancel);
  weft::go({.name = "cancel a query"}, [cancel = std::move(cancel)] {
    std::array<char, 256> error{};
    weft::blocking([&] { PQcancel(cancel.get(), error.data(), error.size()); });
  });
}

}  // namespace

Connection connect(const std::string& url) {
  const std::array<const char*, 4> keys{"application_name", "connect_timeout", "dbname", nullptr};
  const std::array<const char*, 4> values{"orders", "10", url.c_str(), nullptr};
  // This is rare, and even libpq's asynchronous way blocks to look up a name.
  Connection connection(
      weft::blocking([&] { return PQconnectdbParams(keys.data(), values.data(), 1); }), PQfinish);
  require(PQstatus(connection.get()) == CONNECTION_OK, connection.get());
  require(PQsetnonblocking(connection.get(), 1) == 0, connection.get());
  return connection;
}

// A server that closes a connection says why first, so it takes a second read to see the end.
bool is_usable(const Connection& connection) {
  for (int read = 0; read < 2; ++read) {
    if (PQconsumeInput(connection.get()) == 0) return false;
  }
  return PQtransactionStatus(connection.get()) == PQTRANS_IDLE;
}

Result await_result(PGconn* connection, int sent) try {
  require(sent == 1, connection);
  flush(connection);
  Result result = next_result(connection);
  while (next_result(connection)) {  // Until the server is ready for another statement.
  }
  return result;
} catch (const weft::Cancelled&) {
  cancel_query(connection);
  throw;
}

Result checked(Result result) {
  const ExecStatusType status = PQresultStatus(result.get());
  if (status != PGRES_TUPLES_OK && status != PGRES_COMMAND_OK)
    throw std::runtime_error(PQresultErrorMessage(result.get()));
  return result;
}

}  // namespace orders::postgres
