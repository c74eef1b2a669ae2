#pragma once

#include "shop.weft.h"
#include "store.hpp"

namespace orders {

class Checkout final : public shop::v1::Checkout::Service {
 public:
  Checkout(Store& store, std::string_view stock_endpoint) : store_(store), stock_(stock_endpoint) {}

  shop::v1::Receipt Place(weft::rpc::Context& context, const shop::v1::Items& items) override;

 private:
  Store& store_;
  const shop::v1::Stock::Client stock_;
};

}  // namespace orders
