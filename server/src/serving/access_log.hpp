#pragma once

#include "handlers/networks.hpp"
#include "serving/observer.hpp"

namespace weft::server {

/// One line for each request. The query is left out, as it may hold secrets.
class AccessLog final : public Observer {
 public:
  explicit AccessLog(Networks trusted_proxies) noexcept
      : trusted_proxies_(std::move(trusted_proxies)) {}

  void on_finished(const FinishedRequest& finished) noexcept override;

 private:
  const Networks trusted_proxies_;
};

}  // namespace weft::server
