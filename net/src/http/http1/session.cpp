// How a session goes from one request to the next.
#include "http/http1/session.hpp"

#include <system_error>

#include "http/linger.hpp"
#include "weft/scheduler/cancellation.hpp"

namespace weft::http1 {

using namespace std::chrono_literals;
using http::Rejection;
using http::VisitResult;

VisitResult Session::serve(const http::Visit& visit,
                           std::optional<std::string>& after_preface) noexcept {
  socket_ = &visit.socket;
  service_ = &visit.service;
  limits_ = service_->limits();
  peer = visit.peer;
  tls = socket_->tls();
  retires_at_ = limits_.retirement_of(visit.accepted_at);
  arrived_at = visit.ready_at;
  reader_.attach(*socket_, limits_.max_header_size);
  writer_.attach(*socket_, limits_.stall_timeout);
  must_reset_ = false;
  if (read_failed_) read_failed_ = false;

  try {
    try {
      const VisitResult result =
          serve_requests(visit.fresh ? visit.accepted_at : never, after_preface);
      visit.ready_at = arrived_at;
      return result;
    } catch (const Rejection& rejection) {
      refuse(rejection);
    }
  } catch (...) {
    // A reset, a cancellation or a lack of memory: none leaves anything to tell the client.
  }
  recycle();
  return VisitResult::close;
}

VisitResult Session::serve_requests(TimePoint head_started,
                                    std::optional<std::string>& after_preface) {
  for (bool first = true;; first = false) {
    reader_.next_message();
    const Head outcome = read_head(first, head_started);
    if (outcome == Head::closed || writer_.broken()) break;
    if (outcome == Head::not_begun) return first ? VisitResult::nothing_came : VisitResult::served;

    if (reader_.parser().saw_http2_preface() && head_started != never) {
      after_preface = reader_.take_input();
      break;
    }
    terms_ = check_request(reader_.parser().state(), head);
    reader_.expect_bytes(head.content_length.value_or(0));
    if (terms_.chunked) reader_.expect_chunks();
    owes_continue_ = terms_.expects_continue && !reader_.body_ended();
    run_handler();
    arrived_at = ended_at;  // Of a request that was waiting behind this one.
    head_started = never;

    if (!keep_alive_ || body_failed() || !discard_body()) {
      recycle();  // So that it holds none of the budget meanwhile.
      close_gently(30s);
      break;
    }
    recycle();
  }
  if (writer_.stalled()) service_->note(Rejection(Rejection::Reason::timeout, 408, {}));
  if (writer_.broken()) socket_->reset_on_close();  // Or the kernel would keep trying to send.
  recycle();
  return VisitResult::close;
}

// `started` is `never` for a head whose time runs from its first byte.
Session::Head Session::read_head(bool first, TimePoint started) {
  for (bool may_have_input = first; !reader_.parse_head(); may_have_input = false) {
    writer_.flush();
    if (!reader_.parser().begun()) {
      if (!may_have_input && socket_->drained()) return Head::not_begun;
      const Reader::Fill result = reader_.try_fill();
      if (result == Reader::Fill::got_bytes) continue;
      return result == Reader::Fill::closed ? Head::closed : Head::not_begun;
    }
    if (started == never) started = Clock::now();
    const Reader::Fill result = reader_.fill(started + limits_.header_timeout);
    if (result == Reader::Fill::closed) throw http::malformed("the head ended early");
    arrived_at = Clock::now();
    // Bytes that keep coming end each wait in time, so the deadline needs a check of its own.
    if (result == Reader::Fill::got_bytes && reader_.parse_head()) break;
    if (arrived_at >= started + limits_.header_timeout) {
      throw Rejection(Rejection::Reason::timeout, 408, "the head did not come in time");
    }
  }
  return Head::complete;
}

void Session::run_handler() {
  if (!writer_.held().empty()) standby_.emplace([this] { flush_quietly(); });
  service_->serve(*this);
  standby_.reset();
  if (holds_user_values()) flush_quietly();
  drop_user_values();
}

// If it is cancelled, the writer is broken, which is all that the session needs to know.
void Session::flush_quietly() noexcept {
  try {
    const std::scoped_lock lock(writing_);
    writer_.flush();
  } catch (const Cancelled&) {
  }
}

// False if the next request cannot be reached.
bool Session::discard_body() {
  if (reader_.body_ended()) return true;
  if (!can_skip_body()) return false;
  writer_.flush();
  try {
    const Deadline deadline(limits_.header_timeout);
    for (std::uint64_t discarded = 0; !reader_.body_ended() && discarded <= most_discarded;) {
      discarded += reader_.read_body(limits_.stall_timeout).size();
    }
  } catch (const Rejection&) {
    // The request has had its reply, and a second one would be taken for the next request's.
  }
  arrived_at = Clock::now();
  return reader_.body_ended();
}

void Session::refuse(const Rejection& rejection) {
  service_->note(rejection);
  terms_ = {};
  owes_continue_ = false;
  reply_with_error(rejection.status(), rejection.what());
  finish();
  reader_.expect_chunks();  // More may be on its way.
  close_gently(rejection.reason() == Rejection::Reason::timeout ? 100ms : 30s);
}

void Session::close_gently(Duration patience) {
  writer_.flush();
  if (must_reset_) return socket_->reset_on_close();
  const bool client_is_done = !terms_.keep_alive && reader_.body_ended() && !reader_.has_input();
  if (!client_is_done && !client_gone()) http::linger(*socket_, *service_, patience);
}

}  // namespace weft::http1
