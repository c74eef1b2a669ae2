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

/// A failure before any of the reply, after which the request may be worth sending again.
class EarlyFailure : public CallError {
 public:
  EarlyFailure(const std::string& message, bool certainly_unprocessed)
      : CallError(502, message), unprocessed(certainly_unprocessed) {}

  bool unprocessed;
};

/// One request on one connection. Failures are thrown as `CallError`.
class Transport {
 public:
  virtual ~Transport() = default;

  /// With `whole`, `body` is all of it, and small.
  virtual void start(const OutgoingHead& head, std::string_view body, bool whole) = 0;
  virtual bool write(std::string_view piece) = 0;
  virtual void finish(const Headers& request_trailers) = 0;

  /// False if `timeout` comes first.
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
