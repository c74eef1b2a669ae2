#include "http/http2/server_stream.hpp"

#include <array>
#include <charconv>

#include "weft/http/fields.hpp"
#include "weft/net/budget.hpp"
#include "weft/scheduler/cancellation.hpp"

namespace weft::http2 {

using http::Rejection;

void copy_end_to_end_fields(const Headers& from, Headers& to) {
  http::copy_end_to_end(
      from, to, [](std::string_view name) { return !http::iequals(name, "Content-Length"); });
}

void ServerStream::open(Engine& engine, const http::Visit& visit, TimePoint now) noexcept {
  attach(engine);
  service_ = &visit.service;
  peer = visit.peer;
  tls = visit.socket.tls();
  arrived_at = now;
  method_.clear();
  authority_.clear();
  arriving_trailers_.clear();
  owes_continue_ = cancel_when_broken_ = broken_ = false;
}

// nghttp2 has checked the characters, and which pseudo-headers come where.
void ServerStream::add_field(std::string_view name, std::string_view value, bool trailer) {
  if (trailer) return http::add_unchecked(arriving_trailers_, name, value);
  if (name == ":method") method_ = value;
  if (name == ":path") head.target.text() = value;
  if (name == ":authority") authority_ = value;
  if (name.starts_with(':')) return;
  if (name == "content-length") head.content_length = http::parse_number<std::uint64_t>(value);
  if (name == "expect") owes_continue_ = http::iequals(value, "100-continue");
  http::add_unchecked(head.headers, name, value);
}

void ServerStream::start(bool head_too_large) {
  task_.emplace().go({.name = "stream", .internal = true},
                     [this, head_too_large] { serve(head_too_large); });
}

void ServerStream::close() noexcept {
  task_.reset();
  if (input_held_ > 0) service_->body_budget().give(std::exchange(input_held_, 0));
  release_buffers();
  recycle();
}

void ServerStream::serve(bool head_too_large) noexcept {
  try {
    try {
      check_head(head_too_large);
      service_->serve(*this);
    } catch (const Rejection& rejection) {
      service_->note(rejection);
      reply_with_error(rejection.status(), rejection.what());
      finish();
    }
  } catch (...) {
    abort();
  }
  drop_user_values();
  release();
}

void ServerStream::check_head(bool too_large) {
  head.method = method_;
  head.protocol = "HTTP/2";
  if (too_large) throw Rejection(Rejection::Reason::header_too_large, 431, "the head is too large");
  if (!authority_.empty()) {
    const std::optional<std::string_view> host = head.headers.get("host");
    if (host && !http::iequals(*host, authority_))
      throw http::malformed("Host and :authority differ");
    if (!host) http::add_unchecked(head.headers, "host", authority_);
  }
  http::check_host(head.headers.get("host").value_or(""));
  head.check_target();
}

std::string_view ServerStream::receive() {
  if (std::exchange(owes_continue_, false)) ask_to_continue();
  std::string_view piece;
  const Outcome outcome =
      receive_piece(piece, may_pause() ? Duration::max() : service_->limits().stall_timeout);
  if (outcome == Outcome::broken) throw Cancelled();
  if (outcome == Outcome::timed_out)
    throw Rejection(Rejection::Reason::timeout, 408, "the body stopped coming");
  if (piece.empty() && !arriving_trailers_.empty()) trailers = arriving_trailers_;
  return piece;
}

bool ServerStream::send(const ReplyPart& part) {
  if (part.first) write_head(response, reply_length());
  if (!part.last) {
    if (part.first) post_head();
    return send_piece(part.bytes);
  }
  if (reply_has_body()) copy_end_to_end_fields(response.trailers(), outgoing_trailers_);
  end(part.bytes, part.first);
  return true;
}

void ServerStream::send_instead(const Response& substitute) {
  write_head(substitute, substitute.body().size());
  substitute_body_ = head.method == "HEAD" ? "" : substitute.body();
  end(substitute_body_, true);
}

void ServerStream::write_head(const Response& reply, std::optional<std::uint64_t> length) {
  const auto add_number = [this](std::string_view name, std::uint64_t number) {
    std::array<char, 20> digits;
    http::add_unchecked(outgoing_head_, name,
                        {digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr});
  };
  add_number(":status", reply.status());
  copy_end_to_end_fields(reply.headers(), outgoing_head_);
  if (const std::string_view type = reply.content_type();
      !type.empty() && !reply.headers().contains("Content-Type")) {
    http::add_unchecked(outgoing_head_, "content-type", type);
  }
  if (length) add_number("content-length", *length);
  if (!reply.headers().contains("Date")) http::add_unchecked(outgoing_head_, "date", date_.now());
}

void ServerStream::cancel_task_on_disconnect(bool cancel) noexcept {
  const std::scoped_lock lock(lock_);
  cancel_when_broken_ = cancel;
  if (cancel && broken_) task_->cancel();
}

// A little is always allowed, so that small calls go on when large ones have used up the budget.
bool ServerStream::may_buffer(std::size_t size) noexcept {
  const std::int64_t more = static_cast<std::int64_t>(size) - 16 * 1024 - input_held_;
  if (more <= 0) return true;
  if (!service_->body_budget().try_take(more)) {
    service_->note({Rejection::Reason::memory, 503, {}});
    return false;
  }
  input_held_ += more;
  return true;
}

void ServerStream::on_broken() noexcept {
  broken_ = true;
  if (cancel_when_broken_) task_->cancel();
}

}  // namespace weft::http2
