#pragma once

#include <vector>

#include "handlers/forwarding.hpp"
#include "serving/failure.hpp"
#include "weft/http/trace_context.hpp"

namespace weft::server {

/// One line for a request that has ended. The query is left out, as it may hold secrets.
inline void log_access(const http::Exchange& exchange, const Outcome& outcome,
                       rpc::Protocol protocol, const Networks& trusted_proxies) noexcept {
  try {
    const Request& request = exchange.request;
    const std::string peer = request.peer().ip();
    const auto taken =
        std::chrono::round<std::chrono::microseconds>(exchange.ended_at - exchange.arrived_at);
    std::vector<LogField> fields{{"peer", peer},
                                 {"method", request.method()},
                                 {"path", exchange.head.target.encoded_path()},
                                 {"protocol", request.protocol()},
                                 {"route", request.route()},
                                 {"status", outcome.status},
                                 {"bytes", static_cast<std::int64_t>(exchange.bytes_sent())},
                                 {"duration_us", taken.count()}};
    if (protocol != rpc::Protocol::none) fields.push_back({"code", name_of(outcome.code)});
    if (const std::string_view trace = http::trace_id(request.headers()); !trace.empty())
      fields.push_back({"trace_id", trace});
    if (const auto client = request.header("X-Forwarded-For");
        client && trusted_proxies.contain(request.peer()))
      fields.push_back({"forwarded_for", *client});
    request.log().record("access", fields);
  } catch (const std::bad_alloc&) {
    // The request has been served, and only its line is lost.
  }
}

}  // namespace weft::server
