#pragma once

#include <functional>
#include <string_view>

#include "weft/net/memory.hpp"

namespace weft::http {

/// The bytes of a connection after its 101. One task may read while another writes. Both throw
/// `Cancelled` once the client has gone.
class UpgradedConnection {
 public:
  /// The next piece, which lasts until the next call. Empty once the client has closed its side.
  virtual std::string_view read() = 0;
  virtual void write(std::string_view piece) = 0;

 protected:
  ~UpgradedConnection() = default;
};

/// What goes on with a connection once the request that upgraded it has ended.
struct Takeover {
  /// The connection closes when it returns or throws.
  std::function<void(UpgradedConnection&)> serve;
  net::StreamCharge charge;
};

}  // namespace weft::http
