#include "postgres_store.hpp"

namespace orders {

PostgresStore::PostgresStore(std::string url, int connections)
    : pool_({.size = static_cast<std::size_t>(connections),
             .open = [url = std::move(url)] { return postgres::connect(url); },
             .check = postgres::is_usable}) {
  query(
      "create table if not exists orders (id bigserial primary key, item text not null, count int "
      "not null, placed timestamptz not null default now(), expired bool not null default false)");
}

Order PostgresStore::place(const std::string& item, int count) {
  const Rows rows = query("insert into orders (item, count) values ($1, $2) returning id",
                          {item, std::to_string(count)});
  return {std::stoll(rows.at(0).at(0)), item, count};
}

std::optional<Order> PostgresStore::find(std::int64_t id) {
  const Rows rows =
      query("select item, count, expired from orders where id = $1", {std::to_string(id)});
  if (rows.empty()) return std::nullopt;
  return Order{id, rows[0][0], std::stoi(rows[0][1]), rows[0][2] == "t"};
}

std::int64_t PostgresStore::count_slowly(std::chrono::duration<double> delay) {
  const Rows rows = query("select (select count(*) from orders) from pg_sleep($1)",
                          {std::to_string(delay.count())});
  return std::stoll(rows.at(0).at(0));
}

void PostgresStore::expire_older_than(std::chrono::duration<double> age) {
  query(
      "update orders set expired = true where not expired and placed < now() - make_interval(secs "
      "=> $1)",
      {std::to_string(age.count())});
}

PostgresStore::Rows PostgresStore::query(const char* statement,
                                         std::initializer_list<std::string> parameters) {
  std::vector<const char*> values;
  for (const std::string& parameter : parameters) values.push_back(parameter.c_str());

  auto connection = pool_.take();
  const int sent = PQsendQueryParams(connection->get(), statement, static_cast<int>(values.size()),
                                     nullptr, values.data(), nullptr, nullptr, 0);
  postgres::Result result = postgres::await_result(connection->get(), sent);
  connection.release();  // An exception would close it, and a refused statement is no reason to.
  result = postgres::checked(std::move(result));

  Rows rows(PQntuples(result.get()));
  for (int row = 0; row < std::ssize(rows); ++row) {
    for (int column = 0; column < PQnfields(result.get()); ++column) {
      rows[row].emplace_back(PQgetvalue(result.get(), row, column));
    }
  }
  return rows;
}

}  // namespace orders
