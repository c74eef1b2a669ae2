// Between the URLs that clients see and those that an upstream does.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "weft/client.hpp"
#include "weft/http/target.hpp"

namespace weft::server {

/// The first segments of a path.
class Prefix {
 public:
  /// Throws `std::invalid_argument` unless it is empty or starts with a slash.
  explicit Prefix(std::string_view text);

  /// As the target spells it. Empty if the target does not start with it.
  [[nodiscard]] std::string_view within(const http::Target& target) const noexcept;

 private:
  std::vector<std::string> segments_;  // Decoded.
};

/// The path and query, without `prefix`.
std::string upstream_target(const http::Target& target, std::string_view prefix);

struct PublicName {
  std::string_view scheme;
  std::string_view host;
  std::string_view prefix;
};

/// What a reply's `Location` is to the client. Empty if it leads elsewhere, or is relative.
std::optional<std::string> public_location(std::string_view location, const Client& upstream,
                                           std::string_view sent_host, const PublicName& name);

}  // namespace weft::server
