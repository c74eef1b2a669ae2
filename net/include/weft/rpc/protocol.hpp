// How gRPC and Connect put a deadline and an outcome into HTTP's fields. For servers and proxies.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "weft/http/error.hpp"
#include "weft/http/headers.hpp"
#include "weft/scheduler/time.hpp"

namespace weft::rpc {

/// Which of them a request is in, if either.
enum class Protocol { none, grpc, connect };

/// `application/grpc`, with or without a `+codec`. gRPC-Web is another protocol.
bool is_grpc(const Headers& headers) noexcept;

/// Empty if the caller set none. Throws an `Error` for bad syntax.
std::optional<Duration> timeout_of(Protocol protocol, const Headers& request);
/// Sets `grpc-timeout` to what is left until the calling task's deadline, if it has one.
void pass_on_deadline(Headers& request);

/// Sets `grpc-status`, `grpc-message` and the details.
void add_grpc_status(const Error& error, Headers& to);
/// Empty if there is no status.
std::optional<Code> grpc_code(const Headers& in) noexcept;
/// For fields whose code is not `ok`.
Error grpc_error(const Headers& in);

/// The JSON body.
std::string connect_error(const Error& error);

}  // namespace weft::rpc
