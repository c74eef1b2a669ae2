#pragma once

#include <cstdint>
#include <optional>

#include "weft/client.hpp"

namespace weft::client {

struct OutgoingHead {
  std::string_view method;
  std::string target;
  Headers headers;  // Without the host and the length.
  std::string_view host;
  bool secure = false;
  /// Empty for a body of unknown size.
  std::optional<std::uint64_t> length;
  /// How long the server may refuse to read.
  Duration stall_timeout{};
  bool may_pause = false;
};

/// The connection or the stream broke, so another may do better.
class Broken : public CallError {
 public:
  enum class Kind {
    unprocessed,  ///< The server has certainly not started on the request.
    stale,  ///< Other requests have used the connection, or could. It may just have been closing.
    reset,
  };

  Broken(Kind how, const std::string& message, Code code = Code::unavailable)
      : CallError(502, code, message), kind(how) {}

  Kind kind;
};

/// This process could not make the call, which says nothing of the server.
class OwnFault : public CallError {
 public:
  using CallError::CallError;
};

/// One request on one connection. Failures are thrown as `CallError`.
class Transport {
 public:
  virtual ~Transport() = default;

  /// With `whole`, `body` is all of it, and small.
  virtual void start(const OutgoingHead& head, std::string_view body, bool whole) = 0;
  virtual bool write(std::string_view piece) = 0;
  virtual void finish(const Headers& request_trailers) = 0;
  /// Ends a write that another task is waiting in. Nothing can be sent or read afterwards.
  virtual void interrupt() noexcept = 0;

  /// False if `timeout` comes first. After a 1xx other than 101, call it again.
  virtual bool await_reply(TimePoint timeout) = 0;
  /// Empty if `patience` runs out, and an empty piece at the end.
  virtual std::optional<std::string_view> read(Duration patience) = 0;

  [[nodiscard]] virtual int status() const noexcept = 0;
  [[nodiscard]] virtual const Headers& headers() const noexcept = 0;
  [[nodiscard]] virtual const Headers& trailers() const noexcept = 0;
};

/// The most that a reply's head may have.
inline constexpr std::size_t max_reply_head = 256 * 1024;

}  // namespace weft::client
