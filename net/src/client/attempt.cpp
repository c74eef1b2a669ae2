#include "client/attempt.hpp"

#include "weft/grpc/fields.hpp"
#include "weft/metrics/log.hpp"

namespace weft::client {

using Outcome = CircuitBreaker::Outcome;

Attempt::Attempt(Cluster& cluster, std::shared_ptr<Backend> backend, bool is_grpc, TimePoint now)
    : cluster_(cluster),
      backend_(std::move(backend)),
      is_grpc_(is_grpc),
      ticket_(backend_->health->admit(now)) {
  if (!ticket_) throw BreakerOpen();
  ++backend_->in_flight;
}

Attempt::~Attempt() {
  transport_.reset();
  report_to_breaker(Outcome::unknown);
  --backend_->in_flight;
  if (counted_)
    backend_->metrics->count(status_, is_grpc_ ? code_.value_or(Code::cancelled) : code_);
}

void Attempt::connect(std::shared_ptr<SignedIn::Entry> own, Connections::Reuse reuse,
                      TimePoint now) {
  own_ = std::move(own);
  try {
    transport_ = (own_ ? own_->connections : backend_->connections).begin_request(reuse, now);
  } catch (const OwnFault&) {
    excuse(false);
    throw;
  } catch (const CallError& error) {
    judged_ = true;  // It is unreachable, which needs no comparison with its peers.
    note_failure(error);
    throw;
  }
}

void Attempt::note_head(TimePoint sent_at) noexcept {
  status_ = transport_->status();
  backend_->health->note_reached();
  report_to_breaker(status_ >= 502 && status_ <= 504 ? Outcome::failure : Outcome::success);
  bool refused = status_ >= 400;
  if (!is_grpc_) {
    judge(status_ >= 500);
  } else if (const std::optional<Code> code = rpc::grpc_code(transport_->headers());
             code || status_ != 200) {
    judge(code.value_or(rpc::grpc_code_for_http(status_)));
    refused = code != Code::ok;
  }
  if (!cluster_.members().has_several()) return;
  if (refused) return backend_->health->note_refusal(Clock::now());  // It says nothing of speed.
  backend_->health->note_served();
  if (sent_at == never) return;
  const TimePoint now = Clock::now();
  backend_->latency.add(std::max(now - sent_at, Duration::zero()), now);
}

void Attempt::note_end() noexcept {
  if (is_grpc_ && !code_) judge(rpc::grpc_code(transport_->trailers()).value_or(Code::internal));
}

void Attempt::note_failure(const CallError& error) noexcept {
  report_to_breaker(Outcome::failure);
  if (is_grpc_ && !code_) code_ = error.code();
  if (!judged_) backend_->health->note_refusal(Clock::now());
  judge(true);
}

void Attempt::excuse(bool counted) noexcept {
  judged_ = true;
  counted_ = counted;
  if (is_grpc_) code_ = Code::unavailable;
  report_to_breaker(Outcome::unknown);
}

void Attempt::note_abandoned(TimePoint sent_at) noexcept {
  const TimePoint now = Clock::now();
  if (sent_at > now) return;
  const std::chrono::duration<float, std::milli> waited = now - sent_at;
  if (waited.count() > backend_->latency.milliseconds()) backend_->latency.add(now - sent_at, now);
}

void Attempt::judge(Code code) noexcept {
  code_ = code;
  judge(status_ >= 500 ||
        (status_ == 200 && (code == Code::unavailable || code == Code::internal)));
}

void Attempt::judge(bool failed) noexcept {
  if (std::exchange(judged_, true)) return;
  failed ? cluster_.note_failure(*backend_) : backend_->health->note_success();
}

void Attempt::report_to_breaker(Outcome outcome) noexcept {
  if (!ticket_) return;
  const TimePoint now = outcome == Outcome::success ? TimePoint() : Clock::now();
  if (!backend_->health->report(*std::exchange(ticket_, std::nullopt), outcome, now)) return;
  logger().warn("the circuit breaker has opened for ", backend_->origin.authority, " at ",
                backend_->address_text);
}

}  // namespace weft::client
