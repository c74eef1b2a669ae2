// The order of the scenario `json-order`. peers/nethttp has the same one.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>
#include <weft/json.hpp>

namespace shop {

struct Customer {
  std::string name;
  std::string email;
  std::string address;
};
BOOST_DESCRIBE_STRUCT(Customer, (), (name, email, address))

struct Line {
  std::string sku;
  std::string title;
  int quantity = 0;
  double price = 0;
  bool gift = false;
  std::vector<std::string> tags;
  std::optional<std::string> note;
};
BOOST_DESCRIBE_STRUCT(Line, (), (sku, title, quantity, price, gift, tags, note))

struct Order {
  std::int64_t id = 0;
  Customer customer;
  std::vector<Line> lines;
};
BOOST_DESCRIBE_STRUCT(Order, (), (id, customer, lines))

}  // namespace shop
