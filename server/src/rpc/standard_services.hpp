#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "weft/server/routes.hpp"

namespace weft::server {

enum class Health { serving, not_serving, gone };

/// gRPC's health and reflection services, for a program that has services of its own. One that the
/// program has itself is left out.
class StandardServices {
 public:
  StandardServices(const Routes& program, const std::function<Health()>& health);
  ~StandardServices();

  /// These go through the App's middleware.
  Routes guarded;
  /// These do not, as a probe cannot sign in.
  Routes open;

 private:
  std::vector<std::unique_ptr<rpc::Service>> services_;
};

}  // namespace weft::server
