// A user's server that makes one prepared query for each request, as peers/pgx does.

#include <string>
#include <weft/server.hpp>

#include "postgres.hpp"

namespace postgres = orders::postgres;

int main(int argc, char** argv) {
  std::string url;
  const auto open = [&url] {
    postgres::Connection connection = postgres::connect(url);
    const int sent =
        PQsendPrepare(connection.get(), "name", "select name from items where id = $1", 1, nullptr);
    postgres::checked(postgres::await_result(connection.get(), sent));
    return connection;
  };
  // Like pgx's pool, it does not probe a connection before each query.
  weft::Pool<postgres::Connection> pool({.size = 16, .open = open});

  weft::App app;
  app.settings([&](weft::config::Section& section) {
    section.add("url", url, "A libpq connection string").required();
  });
  app.get("/item", [&](weft::Request& request, weft::Response& response) {
    const std::string id = std::to_string(request.query<int>("id").value_or(0));
    const char* parameter = id.c_str();
    const auto connection = pool.take();
    const int sent =
        PQsendQueryPrepared(connection->get(), "name", 1, &parameter, nullptr, nullptr, 0);
    const postgres::Result rows =
        postgres::checked(postgres::await_result(connection->get(), sent));
    if (PQntuples(rows.get()) == 0) throw weft::Error(404);
    response.text(PQgetvalue(rows.get(), 0, 0));
  });
  return app.main(argc, argv);
}
