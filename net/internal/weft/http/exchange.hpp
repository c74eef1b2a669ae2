// The seam between protocols and handlers. Handlers see only its Request and its Response.
#pragma once

#include <atomic>
#include <cstdint>
#include <exception>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "weft/http/request.hpp"
#include "weft/http/response.hpp"
#include "weft/http/service.hpp"
#include "weft/http/target.hpp"
#include "weft/scheduler/detail/spin_lock.hpp"

namespace weft::http {

class Gzip;

/// Throws a `Rejection`.
void check_host(std::string_view host);

/// All that comes before the body. Its views last as long as the exchange.
struct RequestHead {
  /// Parses the target. Throws a `Rejection`.
  void check_target();

  std::string_view method;
  std::string_view protocol;
  Target target;
  Headers headers;
  std::optional<std::uint64_t> content_length;
  bool has_body = false;
};

/// What happens to a handler whose client has gone.
enum class OnDisconnect { cancel, cancel_if_streaming, finish };

/// One request and its reply. It holds the rules that all protocols share, and each protocol
/// derives from it to move the bytes. One task may read while another writes.
class Exchange {
 public:
  Exchange();
  Exchange(const Exchange&) = delete;
  Exchange& operator=(const Exchange&) = delete;
  virtual ~Exchange();

  // For the service.

  /// Throws a `Rejection` at once if the declared length is more.
  void limit_body(std::uint64_t max_size);
  /// For a body that is a stream of messages: it may be endless, and silent for any time.
  void expect_stream() noexcept;
  void on_disconnect(OnDisconnect policy) noexcept;
  [[nodiscard]] bool head_sent() const noexcept { return head_sent_; }
  /// Counts `bytes` against the budget until the exchange ends, or throws a `Rejection`. For the
  /// task that reads.
  void hold(std::size_t bytes);
  /// The same for a large whole reply. Only a request without effects is refused for it.
  void hold_reply();
  /// Empties a reply whose head has not been sent. Headers stay, such as those of a CORS
  /// middleware, except those about the body.
  void restart_reply(int status);
  /// The same, with `message` as its text.
  void reply_with_error(int status, std::string_view message);
  /// Sends what is left of the reply. Throws `std::logic_error` if a declared length was not met.
  void finish();
  /// Ends the reply so that the client cannot take it for whole.
  virtual void abort() noexcept = 0;
  [[nodiscard]] virtual bool client_gone() const noexcept = 0;
  /// Whether `write` has stopped a handler only because the reply has no body.
  [[nodiscard]] bool stopped_at_head() const noexcept { return stopped_at_head_; }

  /// Has the reply compressed, if its type and size are worth it and the client accepts gzip.
  void compress_if_useful() noexcept { may_compress_ = true; }
  /// Makes part of a file the body, and may send it at once. Throws as `write` does.
  void reply_with_file(int file, std::uint64_t offset, std::uint64_t size);
  /// Replies 101. From then on `read` and `write` move the connection's own bytes.
  void switch_protocols(std::string_view protocol);
  /// Of the reply's body.
  [[nodiscard]] std::uint64_t bytes_sent() const noexcept {
    return was_preempted() ? substitute_size_ : sent_;
  }

  // A handler that is stuck past its deadline is *preempted*: another task replies in its place,
  // and what the handler sends later is dropped. See TimeLimit.

  /// Notes the reply's headers so far, for the substitute. For the handler's task.
  Exchange& allow_preemption();
  [[nodiscard]] bool may_be_preempted() const noexcept { return may_be_preempted_; }
  /// For the other task. It does nothing if the reply has begun.
  void preempt();
  [[nodiscard]] bool was_preempted() const noexcept {
    return may_be_preempted_ && replier_.load() == Replier::substitute;
  }

  // For Request and Response.

  std::string_view read();
  void write(std::string_view piece);
  /// Differs for each request.
  [[nodiscard]] std::uint64_t number() const noexcept { return number_; }

  // Set by the protocol.
  RequestHead head;
  Headers trailers;
  net::Endpoint peer;
  const net::TlsInfo* tls = nullptr;
  TimePoint arrived_at{};

  // Set by the service.
  std::string_view route;
  std::vector<std::pair<std::string_view, std::string_view>> params;
  Budget* budget = nullptr;
  std::size_t max_message_size = 0;
  bool deadline_is_callers = false;
  /// Ends a blank exchange with the reply to a missed deadline.
  void (*reply_too_late)(Exchange& blank) = nullptr;
  TimePoint ended_at{};

  Request request{*this};
  Response response{*this};

 protected:
  /// The head goes before the first part, and the trailers after the last.
  struct ReplyPart {
    bool first = false;
    std::string_view bytes;
    bool last = false;
  };

  /// Waits for the next piece of the body. Empty at its end.
  virtual std::string_view receive() = 0;
  /// Waits until the client has room for `part`. False if it has gone or stalled.
  virtual bool send(const ReplyPart& part) = 0;
  [[nodiscard]] virtual bool can_send_files() const noexcept { return false; }
  /// As `send` of a first part that is in a file.
  virtual bool send_file(int /*file*/, std::uint64_t /*offset*/, std::uint64_t /*size*/) {
    return false;
  }
  /// Sends a whole reply from another task, while the handler may use all else of the exchange.
  virtual void send_instead(const Response& substitute) = 0;
  virtual void cancel_task_on_disconnect(bool cancel) noexcept = 0;

  /// What to declare as `Content-Length`, if anything.
  [[nodiscard]] std::optional<std::uint64_t> reply_length() const noexcept { return reply_length_; }
  [[nodiscard]] bool reply_has_body() const noexcept { return reply_has_body_; }
  [[nodiscard]] bool may_pause() const noexcept { return may_pause_; }
  [[nodiscard]] bool body_failed() const noexcept { return body_failure_ != nullptr; }

  /// Whether `drop_user_values` would run the program's destructors, which may wait.
  [[nodiscard]] bool holds_user_values() const noexcept;
  /// Load balancers send many users down one connection, so nothing may carry over.
  void drop_user_values() noexcept;
  /// Readies it for another request, keeping buffers of a modest size.
  void recycle() noexcept;

 private:
  enum class Replier : std::uint8_t { nobody, handler, substitute };

  /// False if the handler has been preempted.
  bool claim_reply() noexcept;
  void start_reply(bool whole);
  void start_compressing(bool whole);
  void send_streamed(std::string_view piece);
  [[noreturn]] void reject_body();

  std::uint64_t number_;
  OnDisconnect on_disconnect_ = OnDisconnect::finish;

  // For the task that reads.
  std::uint64_t max_body_size_ = 0;
  std::uint64_t received_ = 0;
  std::int64_t held_ = 0;
  bool may_pause_ = false;
  std::exception_ptr body_failure_;

  // For the task that writes.
  std::optional<std::uint64_t> reply_length_;
  std::uint64_t sent_ = 0;
  std::unique_ptr<Gzip> gzip_;
  bool may_compress_ = false;
  bool reply_has_body_ = true;
  bool head_sent_ = false;
  bool stopped_at_head_ = false;
  bool may_be_preempted_ = false;

  // Shared with the task that preempts.
  std::atomic<Replier> replier_{Replier::nobody};
  std::uint64_t substitute_size_ = 0;
  detail::SpinLock headers_lock_;
  Headers headers_for_substitute_;
};

}  // namespace weft::http
