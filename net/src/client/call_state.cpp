#include "client/call_state.hpp"

#include <stdexcept>

#include "client/retry_policy.hpp"
#include "weft/http/fields.hpp"
#include "weft/http/syntax.hpp"
#include "weft/http/trace_context.hpp"
#include "weft/metrics/log.hpp"

namespace weft::client {
namespace {

using Outcome = CircuitBreaker::Outcome;

std::optional<std::uint64_t> length_of(const ClientRequest& request, bool whole) {
  if (whole) return request.body.size();
  if (!request.body.empty())
    throw std::invalid_argument("after Client::open, the body goes through Call::write");
  const std::optional<std::string_view> declared = request.headers.get("Content-Length");
  const auto length = http::parse_number<std::uint64_t>(declared.value_or(""));
  if (declared && !length) throw std::invalid_argument("Content-Length must be a whole number");
  return length;
}

}  // namespace

CallState::CallState(std::shared_ptr<Cluster> cluster, ClientRequest& request, bool whole)
    : cluster_(std::move(cluster)),
      method_(request.method),
      host_(request.headers.get("Host").value_or("")),
      whole_(whole),
      late_is_failure_(request.late_is_failure),
      patience_(request.may_pause ? Duration::max() : options().timeout),
      head_{.method = method_,
            .target = http::escape_url(request.target),
            .length = length_of(request, whole),
            .stall_timeout = options().timeout,
            .may_pause = request.may_pause} {
  if (!this_task::exists())
    throw std::logic_error("weft::Client works only in a task; see weft::run");
  if (!http::is_token(method_)) throw std::invalid_argument("the method is not a token");
  if (!head_.target.starts_with('/'))
    throw std::invalid_argument("the target must be a path that starts with /");
  this_task::throw_if_cancelled();
  head_.headers = std::move(request.headers);
  head_.headers.remove("Host");
  http::pass_on_trace_context(head_.headers);
  // The head is kept for another attempt, and the body is copied on its way out.
  const std::size_t size =
      http::RawFields::memory(head_.headers) + head_.target.size() + request.body.size();
  if (!charge_.resize_into_any_room(size) && size > net::Charge::small)
    throw CallError(503, "there is no room left for the request (max_buffered_bytes)");
}

CallState::~CallState() {
  let_go();
  cluster_->metrics().count_call(status_, Clock::now() - started_at_);
}

void CallState::let_go() noexcept {
  if (uploader_) uploader_->cancel();
  uploader_.reset();
  transport_.reset();
  report(Outcome::unknown);
  if (backend_) --std::exchange(backend_, nullptr)->in_flight;
}

void CallState::report(Outcome outcome) noexcept {
  if (!ticket_ ||
      !backend_->health.report(*std::exchange(ticket_, std::nullopt), outcome,
                               outcome == Outcome::success ? started_at_ : Clock::now()))
    return;
  logger().warn("the circuit breaker has opened for ", backend_->origin.authority, " at ",
                backend_->address.to_string());
}

void CallState::connect() {
  Backends tried;
  std::exception_ptr failure;
  for (TimePoint now = needs_fresh_connection_ ? Clock::now() : started_at_;
       (backend_ = cluster_->pick(tried, now)); now = Clock::now()) {
    try {
      ticket_ = backend_->health.admit(now);
      if (!ticket_) throw BreakerOpen();
      transport_ =
          backend_->begin_request(whole_ && is_idempotent(method_), needs_fresh_connection_);
      return;
    } catch (const CallError&) {
      failure = std::current_exception();
      report(Outcome::failure);
      tried.push_back(backend_);
      let_go();
    }
  }
  if (!failure) throw BreakerOpen();
  std::rethrow_exception(failure);
}

void CallState::start(std::string_view body) {
  connect();
  head_.host = host_.empty() ? backend_->origin.authority : host_;
  head_.secure = backend_->origin.secure;
  written_ = 0;
  finished_ = whole_ && body.size() <= 32 * 1024;
  transport_->start(head_, finished_ ? body : "", finished_);
  sent_at_ = finished_ ? Clock::now() : never;
  if (finished_ || !whole_) return;
  // A server may reply before it has read everything, and then read no more until that is taken.
  uploader_ = spawn({.name = "upload"}, [this, copy = std::string(body)] {
    if (write(copy)) finish({});
  });
}

void CallState::send(std::string_view body) {
  for (int attempt = 1;; ++attempt) {
    start(body);
    try {
      return wait_for_head();
    } catch (const EarlyFailure& failure) {
      const RetryDecision decision = decide_retry({attempt, method_, failure.unprocessed});
      if (decision.counts_against_address) report(Outcome::failure);
      if (!decision.retries) throw;
    }
    let_go();
    needs_fresh_connection_ = true;
  }
}

bool CallState::write(std::string_view piece) {
  checkpoint();
  this_task::throw_if_cancelled();
  if (!switched_) {
    if (finished_) throw std::logic_error("the request's body has ended");
    if (head_.length && piece.size() > *head_.length - written_) {
      throw std::logic_error("more was written than the request's Content-Length");
    }
    written_ += piece.size();
  }
  if (transport_->write(piece)) return true;
  sent_at_ = Clock::now();
  return false;
}

void CallState::finish(const Headers& trailers) {
  if (!switched_) {
    if (std::exchange(finished_, true)) return;
    if (head_.length && written_ != *head_.length) {
      throw std::logic_error("less was written than the request's Content-Length");
    }
  }
  transport_->finish(trailers);
  sent_at_ = Clock::now();
}

CallError CallState::silence() const {
  return CallError(504, backend_->origin.authority + " was silent for longer than the timeout");
}

Transport& CallState::await_reply() {
  try {
    if (status_ == 0) wait_for_head();
  } catch (const EarlyFailure&) {
    report(Outcome::failure);
    throw;
  }
  return *transport_;
}

void CallState::wait_for_head() {
  try {
    // The server's time runs only once it has the whole request.
    for (TimePoint sent_at = sent_at_;
         !transport_->await_reply(after(patience_, sent_at == never ? Clock::now() : sent_at));) {
      if (std::exchange(sent_at, sent_at_) != never) throw silence();
    }
  } catch (const EarlyFailure&) {
    throw;
  } catch (const CallError&) {
    report(Outcome::failure);
    throw;
  } catch (const Cancelled& cancelled) {
    if (late_is_failure_ && cancelled.reason() == Cancelled::Reason::deadline)
      report(Outcome::failure);
    throw;
  }
  status_ = transport_->status();
  switched_ = status_ == 101;
  report(status_ >= 502 && status_ <= 504 ? Outcome::failure : Outcome::success);
}

std::string_view CallState::read() {
  const std::optional<std::string_view> piece =
      await_reply().read(switched_ ? Duration::max() : patience_);
  if (!piece) throw silence();
  return *piece;
}

}  // namespace weft::client
