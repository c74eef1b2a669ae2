#pragma once

#include <optional>

#include "http/date_cache.hpp"
#include "http/http2/stream.hpp"
#include "weft/http/exchange.hpp"
#include "weft/http/serve.hpp"
#include "weft/scheduler/task_group.hpp"

namespace weft::http2 {

/// One request, as its handler's task sees it.
class ServerStream final : public Stream, public http::Exchange {
 public:
  // For the owner.

  void open(Engine& engine, const http::Visit& visit, TimePoint now) noexcept;
  void add_field(std::string_view name, std::string_view value, bool trailer);
  void start(bool head_too_large);
  /// Joins its task.
  void close() noexcept;

 private:
  void serve(bool head_too_large) noexcept;
  void check_head(bool too_large);

  std::string_view receive() override;
  bool send(const ReplyPart& part) override;
  void send_instead(const Response& substitute) override;
  void abort() noexcept override { break_off(); }
  [[nodiscard]] bool client_gone() const noexcept override { return failure().has_value(); }
  void cancel_task_on_disconnect(bool cancel) noexcept override;
  bool may_buffer(std::size_t size) noexcept override;
  void on_broken() noexcept override;
  void write_head(const Response& reply, std::optional<std::uint64_t> length);

  http::Service* service_ = nullptr;
  std::string method_;
  std::string authority_;
  std::string substitute_body_;
  Headers arriving_trailers_;  // The owner's, until the body has ended.
  http::DateCache date_;
  bool owes_continue_ = false;
  std::int64_t input_held_ = 0;  // The owner's: what unread input has taken of the budget.
  std::optional<TaskGroup> task_;
  bool cancel_when_broken_ = false;  // These two are under `lock_`.
  bool broken_ = false;
};

/// Copies the fields that HTTP/2 allows, except `Content-Length`.
void copy_end_to_end_fields(const Headers& from, Headers& to);

}  // namespace weft::http2
