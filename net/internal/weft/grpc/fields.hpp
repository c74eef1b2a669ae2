// How gRPC puts a deadline and an outcome into HTTP's fields. For servers, clients and proxies.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "weft/http/error.hpp"
#include "weft/http/headers.hpp"
#include "weft/scheduler/time.hpp"

namespace weft::rpc {

/// `application/grpc`, with or without a `+codec`. gRPC-Web is another protocol.
bool is_grpc(const Headers& headers) noexcept;

/// Whether a body of `size` bytes that starts with `opening` goes on after its first message.
bool has_several_messages(std::string_view opening, std::uint64_t size) noexcept;

/// Empty if the caller set none. Throws an `Error` for bad syntax.
std::optional<Duration> grpc_timeout(const Headers& request);
/// Sets `grpc-timeout` to what is left until the calling task's deadline, if it has one.
void pass_on_deadline(Headers& request);

/// Sets `grpc-status`, `grpc-message` and the details.
void add_grpc_status(const Error& error, Headers& to);
/// Empty if there is no status.
std::optional<Code> grpc_code(const Headers& in) noexcept;
/// As gRPC defines it, for a reply that has only an HTTP status.
Code grpc_code_for_http(int status) noexcept;
/// For fields whose code is not `ok`.
Error grpc_error(const Headers& in);

}  // namespace weft::rpc
