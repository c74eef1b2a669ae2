// The items under `routes` and `upstreams`. docs/settings.md describes each key.
#pragma once

#include <chrono>
#include <cstdint>
#include <deque>
#include <filesystem>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "weft/client.hpp"
#include "weft/config/byte_size.hpp"
#include "weft/config/rate.hpp"
#include "weft/config/strip_prefix.hpp"
#include "weft/scheduler/task.hpp"

namespace weft::config {

struct UpstreamSettings {
  std::string name;
  std::vector<std::string> endpoints;
  ClientOptions::Protocol protocol = ClientOptions::Protocol::http1;
  std::chrono::nanoseconds timeout = std::chrono::seconds(30);
  std::chrono::nanoseconds connect_timeout = std::chrono::seconds(5);
  std::string host;
  bool has_breaker = false;
  unsigned breaker_failures = 5;
  std::chrono::nanoseconds breaker_cool_down = std::chrono::seconds(10);
  std::filesystem::path tls_ca;
  std::filesystem::path tls_certificate;
  std::filesystem::path tls_key;
  std::string tls_server_name;
  bool has_health_check = false;
  HealthCheckOptions health_check;
  bool has_retries = false;
  unsigned retry_attempts = 2;
  std::vector<std::string> retry_on{"reset"};
  bool retry_any_method = false;

  bool operator==(const UpstreamSettings&) const = default;
};

/// Exactly one of `responds`, `redirect`, `files` and `proxy` is set.
struct RouteSettings {
  using Fields = std::deque<std::pair<std::string, std::string>>;
  struct Cors {
    bool given = false;
    std::vector<std::string> origins;
    std::vector<std::string> methods;
    std::vector<std::string> headers;
    std::vector<std::string> expose_headers;
    bool credentials = false;
    std::chrono::seconds max_age = std::chrono::minutes(10);
  };

  /// Some of the requests, for another upstream.
  struct Portion {
    bool given = false;
    std::string to;
    double percent = 100;
  };

  std::string host;
  std::string path;
  bool responds = false;
  int status = 200;
  std::string body;
  std::string content_type = "text/plain; charset=utf-8";
  std::string redirect;
  std::filesystem::path files;
  std::string fallback;
  std::string proxy;
  StripPrefix strip_prefix;
  Portion canary;
  Portion mirror;
  Fields headers;
  Fields request_headers;
  std::vector<std::string> remove_headers;
  bool gzip = false;
  Rate rate_limit;  ///< None if its count is 0.
  std::string rate_limit_by;
  std::vector<std::string> allow;  ///< Empty for all.
  Cors cors;
  std::optional<std::size_t> max_requests_in_flight;
  std::optional<std::chrono::nanoseconds> timeout;
  std::optional<ByteSize> max_body_size;
  Priority priority = Priority::normal;
};

}  // namespace weft::config
