#pragma once

#include <atomic>
#include <optional>

#include "http/date_cache.hpp"
#include "http/http1/reader.hpp"
#include "http/http1/request_rules.hpp"
#include "http/http1/writer.hpp"
#include "weft/http/exchange.hpp"
#include "weft/http/serve.hpp"
#include "weft/scheduler/mutex.hpp"
#include "weft/scheduler/standby.hpp"

namespace weft::http1 {

/// All that a connection needs only while it has requests. It is the exchange of each in turn.
class Session final : public http::Exchange {
 public:
  /// If the client speaks HTTP/2, it sets `after_preface` to what it has read beyond that.
  http::VisitResult serve(const http::Visit& visit,
                          std::optional<std::string>& after_preface) noexcept;

 private:
  enum class Head { complete, not_begun, closed };

  // session.cpp: from one request to the next.
  http::VisitResult serve_requests(TimePoint head_started,
                                   std::optional<std::string>& after_preface);
  Head read_head(bool first, TimePoint started);
  void run_handler();
  void flush_quietly() noexcept;
  bool discard_body();
  void refuse(const http::Rejection& rejection);
  void close_gently(Duration patience);

  // session_exchange.cpp: what a handler's calls do.
  std::string_view receive() override;
  bool send(const ReplyPart& part) override;
  [[nodiscard]] bool can_send_files() const noexcept override { return !tls; }
  bool send_file(int file, std::uint64_t offset, std::uint64_t size) override;
  void send_instead(const Response& substitute) override;
  void abort() noexcept override;
  [[nodiscard]] bool client_gone() const noexcept override;
  void cancel_task_on_disconnect(bool cancel) noexcept override;
  void add_part(const ReplyPart& part);
  void add_head(bool whole);
  void write_head(const Response& reply, std::optional<std::uint64_t> length);
  void add_switching_head();
  void add_continue();
  [[nodiscard]] bool can_skip_body() const noexcept;

  /// A longer body that the handler has not read costs more than a new connection.
  static constexpr std::uint64_t most_discarded = 256 * 1024;

  net::Socket* socket_ = nullptr;
  http::Service* service_ = nullptr;
  http::Limits limits_;
  TimePoint retires_at_ = never;
  RequestTerms terms_;
  Reader reader_{HTTP_REQUEST, {head.target.text(), head.headers, trailers}};
  std::optional<Standby> standby_;  // Flushes earlier replies should this handler be slow.
  std::atomic<bool> read_failed_{false};

  Mutex writing_;  // Guards the rest while a handler runs.
  Writer writer_;
  http::DateCache date_;
  bool owes_continue_ = false;
  bool keep_alive_ = false;
  bool chunked_reply_ = false;
  bool must_reset_ = false;
};

}  // namespace weft::http1
