#include "routes.hpp"

#include <weft/json.hpp>

namespace orders {
namespace {

using weft::Request;
using weft::Response;

struct NewOrder {
  std::string item;
  int count = 0;
};

NewOrder tag_invoke(boost::json::value_to_tag<NewOrder> /*tag*/, const boost::json::value& json) {
  return {value_to<std::string>(json.at("item")), value_to<int>(json.at("count"))};
}

void write_order(Response& response, const Order& order) {
  weft::write_json(
      response,
      {{"id", order.id}, {"item", order.item}, {"count", order.count}, {"expired", order.expired}});
}

// It takes the same time wherever the two differ, so that timing tells a guesser nothing.
bool same_secret(std::string_view given, std::string_view secret) {
  unsigned difference = given.size() != secret.size();
  for (std::size_t index = 0; index < std::min(given.size(), secret.size()); ++index) {
    difference |= static_cast<unsigned char>(given[index] ^ secret[index]);
  }
  return difference == 0;
}

}  // namespace

weft::Middleware require_bearer(std::string token) {
  return [token = std::move(token)](Request& request, Response& response, weft::Next next) {
    std::string_view credentials = request.header("Authorization").value_or("");
    const std::string_view scheme = weft::http::take_until(credentials, ' ');
    if (!weft::http::iequals(scheme, "Bearer") || token.empty() ||
        !same_secret(credentials, token)) {
      response.header("WWW-Authenticate", "Bearer");
      throw weft::Error(401);
    }
    next();
  };
}

void add_routes(weft::App& app, Store& store, const std::string& token) {
  weft::Counter& placed = app.metrics().counter("orders_placed_total", "Orders placed.");
  weft::Routes& api = app.group().use(require_bearer(token));

  api.post("/orders",
           [&](Request& request, Response& response) {
             const auto [item, count] = weft::read_json<NewOrder>(request);
             if (item.empty() || item.find('\0') != std::string::npos || count < 1) {
               throw weft::Error(422, "an order needs an item, and a count of 1 or more");
             }
             const Order order = store.place(item, count);
             placed.add();
             request.log().info("order ", order.id, " placed");
             response.status(201).header("Location", "/orders/" + std::to_string(order.id));
             write_order(response, order);
           })
      .max_body_size(4096);

  api.get("/orders/{id}", [&](Request& request, Response& response) {
    const std::optional<Order> order = store.find(request.param<std::int64_t>("id"));
    if (!order) throw weft::Error(404, "no such order");
    write_order(response, *order);
  });

  api.get("/report",
          [&](Request& request, Response& response) {
            const double seconds = request.query<double>("seconds").value_or(0);
            if (seconds < 0 || seconds > 600)
              throw weft::Error(400, "seconds must be from 0 to 600");
            weft::write_json(
                response, {{"orders", store.count_slowly(std::chrono::duration<double>(seconds))}});
          })
      .priority(weft::Priority::low);
}

}  // namespace orders
