#include "postgres_store.hpp"

namespace orders {

PostgresStore::PostgresStore(std::string url, int connections)
    : pool_(std::move(url), connections) {
  pool_.query(
      "create table if not exists orders (id bigserial primary key, item text not null, count int "
      "not null, placed timestamptz not null default now(), expired bool not null default false)");
}

Order PostgresStore::place(const std::string& item, int count) {
  const Pool::Rows rows =
      pool_.query("insert into orders (item, count) values ($1, $2) returning id",
                  {item, std::to_string(count)});
  return {std::stoll(rows.at(0).at(0)), item, count};
}

std::optional<Order> PostgresStore::find(std::int64_t id) {
  const Pool::Rows rows =
      pool_.query("select item, count, expired from orders where id = $1", {std::to_string(id)});
  if (rows.empty()) return std::nullopt;
  return Order{id, rows[0][0], std::stoi(rows[0][1]), rows[0][2] == "t"};
}

std::int64_t PostgresStore::count_slowly(std::chrono::duration<double> delay) {
  const Pool::Rows rows = pool_.query("select (select count(*) from orders) from pg_sleep($1)",
                                      {std::to_string(delay.count())});
  return std::stoll(rows.at(0).at(0));
}

void PostgresStore::expire_older_than(std::chrono::duration<double> age) {
  pool_.query(
      "update orders set expired = true where not expired and placed < now() - make_interval(secs "
      "=> $1)",
      {std::to_string(age.count())});
}

}  // namespace orders
