#include "weft/http/exchange.hpp"

#include <atomic>
#include <random>
#include <stdexcept>

#include "weft/http/gzip.hpp"
#include "weft/net/budget.hpp"
#include "weft/scheduler/cancellation.hpp"
#include "weft/scheduler/task.hpp"

namespace weft::http {
namespace {

// Each exchange counts on from a random start, so that requests share no counter.
std::uint64_t first_number() {
  static std::atomic<std::uint64_t> latest{std::uint64_t{std::random_device()()} << 32U};
  return latest += 0x9E3779B97F4A7C15;
}

Rejection out_of_budget() {
  return {Rejection::Reason::memory, 503,
          "the server has no room left for bodies (max_buffered_bytes)"};
}

void recycle_buffer(std::string& buffer) noexcept {
  constexpr std::size_t most_kept = 128 * 1024;
  buffer.clear();
  if (buffer.capacity() > most_kept) std::string().swap(buffer);
}

}  // namespace

void check_host(std::string_view host) {
  static constexpr Alphabet allowed("-._~!$&'()*+,;=%:[]");
  if (!allowed.spells(host)) throw malformed("the host has a character that no host has");
}

void RequestHead::check_target() {
  if (method == "CONNECT")
    throw Rejection(Rejection::Reason::unsupported, 501, "this server opens no tunnels");
  target.parse();
  check_host(target.authority());
  if (target.path() == "*" && method != "OPTIONS")
    throw malformed("only OPTIONS can have the target *");
}

Exchange::Exchange() : number_(first_number()) {}

Exchange::~Exchange() {
  if (held_ > 0) budget->give(held_);
}

void Exchange::hold(std::size_t bytes) {
  if (!budget->try_take(static_cast<std::int64_t>(bytes))) {
    body_failure_ = std::make_exception_ptr(out_of_budget());
    std::rethrow_exception(body_failure_);
  }
  held_ += static_cast<std::int64_t>(bytes);
}

void Exchange::hold_reply() {
  const std::int64_t size = std::ssize(response.body_);
  if (size <= 64 * 1024) return;
  // Any room will do, or a reply that is larger than the budget could never be sent.
  if (head.method == "GET" && !response.started_) hold(1);
  budget->take(size);
  held_ += size;
}

void Exchange::limit_body(std::uint64_t max_size) {
  max_body_size_ = max_size;
  if (head.content_length > max_size) reject_body();
}

void Exchange::expect_stream() noexcept {
  max_body_size_ = UINT64_MAX;
  may_pause_ = true;
}

void Exchange::reject_body() {
  body_failure_ = std::make_exception_ptr(
      Rejection(Rejection::Reason::body_too_large, 413,
                "the body is larger than " + std::to_string(max_body_size_) + " bytes"));
  std::rethrow_exception(body_failure_);
}

std::string_view Exchange::read() {
  // A handler that catches the failure must not take what follows for the end of the body.
  if (body_failure_) std::rethrow_exception(body_failure_);
  if (was_preempted()) throw Cancelled(Cancelled::Reason::deadline);
  std::string_view piece;
  try {
    piece = receive();
  } catch (const Rejection&) {
    body_failure_ = std::current_exception();
    throw;
  }
  received_ += piece.size();
  if (received_ > max_body_size_) reject_body();
  return piece;
}

void Exchange::on_disconnect(OnDisconnect policy) noexcept {
  on_disconnect_ = policy;
  cancel_task_on_disconnect(policy == OnDisconnect::cancel);
}

bool Exchange::claim_reply() noexcept {
  Replier before = Replier::nobody;
  return !may_be_preempted_ || replier_.compare_exchange_strong(before, Replier::handler) ||
         before == Replier::handler;
}

void Exchange::start_reply(bool whole) {
  if (!claim_reply()) throw Cancelled(Cancelled::Reason::deadline);
  if (may_compress_) start_compressing(whole);
  const int status = response.status_;
  const bool can_have_body = status != 204 && status != 205 && status != 304;
  reply_has_body_ = can_have_body && head.method != "HEAD";
  const std::optional<std::string_view> declared = response.headers_.get("Content-Length");
  reply_length_ = status == 205 ? std::optional(0U) : std::nullopt;
  if (can_have_body && declared && (!whole || (!reply_has_body_ && response.body_.empty()))) {
    reply_length_ = parse_number<std::uint64_t>(*declared);
    if (!reply_length_) throw std::invalid_argument("Content-Length must be a whole number");
  } else if (can_have_body && whole && response.trailers_.empty() && !gzip_) {
    reply_length_ = response.body_.size();
  }
  response.started_ = true;
}

void Exchange::write(std::string_view piece) {
  if (!response.started_) {
    start_reply(false);
    if (on_disconnect_ == OnDisconnect::cancel_if_streaming) on_disconnect(OnDisconnect::cancel);
  }
  checkpoint();
  this_task::throw_if_cancelled();
  if (!reply_has_body_) {
    stopped_at_head_ = head.method == "HEAD" && on_disconnect_ == OnDisconnect::cancel;
    if (stopped_at_head_) throw Cancelled();  // Or an endless stream would never be answered.
    return;
  }
  const bool has_earlier_bytes = !response.body_.empty();
  if (has_earlier_bytes) send_streamed(response.body_);
  if (!has_earlier_bytes || !piece.empty()) send_streamed(piece);
  response.body_.clear();
}

void Exchange::send_streamed(std::string_view piece) {
  std::string compressed;
  if (gzip_ && !piece.empty()) {
    gzip_->add(piece, false, compressed);
    piece = compressed;
  }
  if (reply_length_ && piece.size() > *reply_length_ - sent_) {
    throw std::logic_error("the handler wrote more than its Content-Length");
  }
  sent_ += piece.size();
  const bool delivered = send({.first = !std::exchange(head_sent_, true), .bytes = piece});
  if (!delivered && on_disconnect_ == OnDisconnect::cancel) throw Cancelled();
}

void Exchange::finish() {
  if (!response.started_) start_reply(true);
  if (gzip_) {
    const std::string plain = std::exchange(response.body_, {});
    std::exchange(gzip_, nullptr)->add(plain, true, response.body_);
  }
  const std::string_view rest = reply_has_body_ ? response.body_ : std::string_view();
  if (reply_has_body_ && reply_length_ && sent_ + rest.size() != *reply_length_) {
    throw std::logic_error("the handler wrote " + std::to_string(sent_ + rest.size()) +
                           " bytes with a Content-Length of " + std::to_string(*reply_length_));
  }
  sent_ += rest.size();
  send({.first = !std::exchange(head_sent_, true), .bytes = rest, .last = true});
}

void Exchange::switch_protocols(std::string_view protocol) {
  if (head.protocol != "HTTP/1.1" || response.started_)
    throw std::logic_error("only HTTP/1.1 can switch protocols, and only before its reply");
  if (!claim_reply()) throw Cancelled(Cancelled::Reason::deadline);
  response.header("Upgrade", protocol);
  response.status_ = 101;
  response.started_ = reply_has_body_ = true;
  reply_length_.reset();
  expect_stream();
  on_disconnect(OnDisconnect::cancel);
  write({});
}

void Exchange::restart_reply(int status) {
  for (const std::string_view name :
       {"Cache-Control", "Content-Disposition", "Content-Encoding", "Content-Length",
        "Content-Range", "Content-Type", "ETag", "Expires", "Last-Modified", "Location"}) {
    response.headers_.remove(name);
  }
  gzip_.reset();
  response.trailers_.clear();
  response.started_ = false;
  response.status(status).fill({}, {});
}

void Exchange::reply_with_error(int status, std::string_view message) {
  restart_reply(status);
  if (response.body_.capacity() > 64 * 1024) std::string().swap(response.body_);
  // The message may quote the request, so a browser must not take it for a page.
  response.header("X-Content-Type-Options", "nosniff").text(message);
  response.body_ += '\n';
}

bool Exchange::holds_user_values() const noexcept {
  return !request.values_.empty() || this_task::has_locals();
}

void Exchange::drop_user_values() noexcept {
  while (!request.values_.empty()) request.values_.pop_back();  // Newest first.
  this_task::reset();
}

void Exchange::recycle() noexcept {
  ++number_;
  head.target.text().clear();
  head.headers.clear();
  head.method = {};
  head.content_length.reset();
  trailers.clear();
  params.clear();
  received_ = sent_ = 0;
  if (held_ > 0) budget->give(std::exchange(held_, 0));
  if (body_failure_) body_failure_ = nullptr;
  gzip_.reset();
  if (std::exchange(may_be_preempted_, false)) {
    replier_ = Replier::nobody;
    headers_for_substitute_.clear();
  }
  may_compress_ = may_pause_ = head_sent_ = stopped_at_head_ = false;

  recycle_buffer(request.body_);
  response.status_ = 200;
  response.started_ = false;
  response.implied_type_ = {};
  response.headers_.clear();
  response.trailers_.clear();
  recycle_buffer(response.body_);
}

}  // namespace weft::http
