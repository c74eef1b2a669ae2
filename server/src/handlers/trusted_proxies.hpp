#pragma once

#include "handlers/networks.hpp"
#include "weft/http/request_context.hpp"

namespace weft::server {

/// Reads `X-Forwarded-For` from its end, for as long as a trusted proxy vouches for the next entry.
class TrustedProxies final : public http::ClientFinder {
 public:
  /// Throws as `Networks` does.
  explicit TrustedProxies(const std::vector<std::string>& networks) : networks_(networks) {}

  [[nodiscard]] http::ClientAddress client_of(const http::RequestHead& head) const override;

 private:
  Networks networks_;
};

}  // namespace weft::server
