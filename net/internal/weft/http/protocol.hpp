#pragma once

#include <optional>
#include <string>

#include "weft/http/error.hpp"
#include "weft/http/headers.hpp"
#include "weft/scheduler/time.hpp"

namespace weft::http {

class RequestContext;

/// How a request has ended.
struct Outcome {
  int status = 500;
  Code code = Code::internal;
};

/// What a request speaks on top of HTTP, which decides how it sets a deadline and hears of an
/// error. This class is plain HTTP. It has no state, so any number of tasks may use one.
class Protocol {
 public:
  static const Protocol& plain() noexcept;

  /// Whether its outcomes have a `Code` that is worth counting.
  [[nodiscard]] virtual bool has_codes() const noexcept { return false; }
  /// Whether its bodies are streams of messages that have their own lengths and compression.
  [[nodiscard]] virtual bool frames_messages() const noexcept { return false; }
  /// Empty if the caller has set none. Throws an `Error` for bad syntax.
  [[nodiscard]] virtual std::optional<Duration> timeout(const Headers& /*request*/) const {
    return std::nullopt;
  }

  [[nodiscard]] virtual Error deadline_error() const { return Error(504); }
  /// Whether the text of `error` is for the log alone.
  [[nodiscard]] virtual bool is_secret(const Error& error) const noexcept {
    return error.status() == 500;
  }
  /// What the client hears of such an error.
  [[nodiscard]] virtual Error without_text(const Error& error,
                                           const std::string& /*request_id*/) const {
    return Error(error.status());
  }
  /// Makes a whole reply of it, and returns the status.
  virtual int write_error(const Error& error, Headers& headers, std::string& body) const;

  /// Ends the reply with `error`, text and all.
  virtual Outcome fail(const Error& error, RequestContext& context) const;
  /// Ends it with what the handler has set.
  virtual Outcome finish(RequestContext& context) const;

 protected:
  constexpr Protocol() = default;
  ~Protocol() = default;
};

}  // namespace weft::http
