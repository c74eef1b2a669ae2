#include "checkout.hpp"

#include <weft/scheduler.hpp>

namespace orders {

shop::v1::Receipt Checkout::Place(weft::rpc::Context& context, const shop::v1::Items& items) {
  if (items.item().empty() || items.item().find('\0') != std::string::npos || items.count() < 1) {
    throw weft::Error(weft::Code::invalid_argument,
                      "an order needs an item, and a count of 1 or more");
  }
  // What is left of the caller's deadline goes with this call.
  const shop::v1::Level level = stock_.Reserve(items);
  context.request().log().info(level.left(), " are left of ", items.item());

  const weft::Shield shield;  // The items are reserved, so the order is stored even if it is late.
  shop::v1::Receipt receipt;
  receipt.set_id(store_.place(items.item(), items.count()).id);
  return receipt;
}

}  // namespace orders
