// How a request that went wrong is answered, in the terms of its protocol.
#pragma once

#include "weft/http/exchange.hpp"
#include "weft/rpc/protocol.hpp"

namespace weft::server {

/// What to count.
struct Outcome {
  int status = 500;
  Code code = Code::internal;
};

/// Ends the exchange with `error`, text and all.
Outcome reply_with(const Error& error, http::Exchange& exchange, rpc::Protocol protocol);

/// For `Exchange::reply_too_late`, and what to count if that was used.
using LateReply = void (*)(http::Exchange& blank);
LateReply reply_too_late(rpc::Protocol protocol) noexcept;
Outcome outcome_of_preemption(rpc::Protocol protocol) noexcept;

/// Ends it with the exception that is being handled. A text that may hold secrets goes to the log.
Outcome reply_with_current_exception(http::Exchange& exchange, rpc::Protocol protocol);

/// Ends it with what the handler has set. A plain HTTP error, such as a middleware's 401, is
/// translated for an RPC caller.
Outcome reply_as_set(http::Exchange& exchange, rpc::Protocol protocol);

}  // namespace weft::server
