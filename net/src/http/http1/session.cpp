#include "http/http1/session.hpp"

#include <system_error>

#include "weft/http/fields.hpp"
#include "weft/scheduler/cancellation.hpp"
#include "weft/scheduler/detail/scope_exit.hpp"

namespace weft::http1 {

using namespace std::chrono_literals;
using http::Rejection;
using Kind = SessionEnd::Kind;

SessionEnd Session::serve(http::ClientLink& link, TimePoint& ready_at, bool fresh) noexcept {
  link_ = &link;
  limits_ = link.service.limits();
  head_.peer = link.peer;
  head_.tls = link.socket.tls();
  head_.attachment = &link.attachment;
  head_.arrived_at = ready_at;
  head_charge_ = net::Charge(link.service.memory());
  reader_.attach(link.socket, limits_.max_header_size);
  writer_.attach(link.socket, limits_.stall_timeout);
  codec_.attach(link, limits_.stall_timeout);
  const detail::ScopeExit let_go([&] {
    ready_at = head_.arrived_at;
    reader_.next_message();
    recycle();
    reader_.detach();
    writer_.detach();
  });

  try {
    try {
      return serve_requests(fresh ? link.accepted_at : never);
    } catch (const Rejection& rejection) {
      return refuse(rejection);
    }
  } catch (...) {
    // A reset, a cancellation or a lack of memory: none leaves anything to tell the client.
    codec_.end_request();
    codec_.takeover.reset();
    return {Kind::close};
  }
}

SessionEnd Session::serve_requests(TimePoint head_started) {
  const TimePoint retires_at = limits_.retirement_of(link_->accepted_at);
  for (bool first = true;; first = false) {
    reader_.next_message();
    const Head outcome = read_head(first, head_started);
    if (outcome == Head::closed || writer_.broken()) return close(true, {});
    if (outcome == Head::not_begun) return {first ? Kind::nothing_came : Kind::served};
    if (request_line_.is_http2_preface()) {
      if (head_started == never) throw http::malformed("HTTP/2 must start with the connection");
      return {.kind = Kind::http2, .unread = std::string(reader_.take_input())};
    }

    const RequestTerms terms = check_request(reader_.parser().state(), head_);
    if (!head_charge_.try_resize(head_.memory())) throw http::out_of_memory();
    reader_.expect_bytes(head_.content_length.value_or(0));
    if (terms.chunked) reader_.expect_chunks();
    codec_.begin_request(terms, head_.arrived_at < retires_at);
    // That is also when a request arrives that was waiting behind this one.
    head_.arrived_at = link_->service.serve(head_, codec_);
    codec_.end_request();
    recycle();
    head_started = never;

    if (codec_.takeover) {
      writer_.flush();
      return {Kind::upgrade, {}, std::string(reader_.take_input()), std::move(codec_.takeover)};
    }
    if (!codec_.keeps_alive() || !discard_body())
      return close(!terms.keep_alive && reader_.body_ended() && !reader_.has_input(), 30s);
  }
}

// `started` is `never` for a head whose time runs from its first byte.
Session::Head Session::read_head(bool first, TimePoint started) {
  for (bool may_have_input = first; !reader_.parse_head(); may_have_input = false) {
    writer_.flush();
    if (!request_line_.begun()) {
      if (!may_have_input && link_->socket.drained()) return Head::not_begun;
      const Reader::Fill result = reader_.try_fill();
      if (result == Reader::Fill::got_bytes) continue;
      return result == Reader::Fill::closed ? Head::closed : Head::not_begun;
    }
    charge_partial_head();
    if (started == never) started = Clock::now();
    const Reader::Fill result = reader_.fill(started + limits_.header_timeout);
    if (result == Reader::Fill::closed) throw http::malformed("the head ended early");
    head_.arrived_at = Clock::now();
    // Bytes that keep coming end each wait in time, so the deadline needs a check of its own.
    if (result == Reader::Fill::got_bytes && reader_.parse_head()) break;
    if (head_.arrived_at >= started + limits_.header_timeout) {
      throw Rejection(Rejection::Reason::timeout, 408, "the head did not come in time");
    }
  }
  return Head::complete;
}

// It has no place among the requests in flight yet.
void Session::charge_partial_head() {
  constexpr std::size_t waiting_task = 12 * 1024;
  const bool may_be_large = head_.memory() > net::Charge::included;
  if (!head_charge_.try_resize(head_.memory() + waiting_task,
                               may_be_large ? limits_.max_header_size : 0))
    throw http::out_of_memory();
}

void Session::recycle() noexcept {
  head_.recycle();
  head_charge_.clear();
  // The rest of the body may still add to them.
  if (reader_.body_ended()) http::RawFields::recycle(trailers_);
}

// False if the next request cannot be reached.
bool Session::discard_body() {
  constexpr std::uint64_t most = ServerCodec::most_discarded;
  if (reader_.body_ended()) return true;
  if (reader_.bytes_left() > most) return false;
  writer_.flush();
  try {
    const Deadline deadline(limits_.header_timeout);
    for (std::uint64_t discarded = 0; !reader_.body_ended() && discarded <= most;) {
      discarded += reader_.read_body(limits_.stall_timeout).size();
    }
  } catch (const Rejection&) {
    // The request has had its reply, and a second one would be taken for the next request's.
  }
  head_.arrived_at = Clock::now();
  recycle();
  return reader_.body_ended();
}

SessionEnd Session::refuse(const Rejection& rejection) {
  link_->service.note(rejection);
  codec_.begin_request({}, false);
  http::refuse(codec_, head_, rejection);
  return close(false, rejection.reason() == Rejection::Reason::timeout ? 100ms : 30s);
}

SessionEnd Session::close(bool client_is_done, Duration patience) {
  writer_.flush();
  if (writer_.stalled()) link_->service.note(Rejection(Rejection::Reason::timeout, 408, {}));
  // With a broken writer, the kernel would otherwise keep trying to send.
  const bool resets = writer_.broken() || codec_.must_reset();
  if (resets) link_->socket.reset_on_close();
  if (resets || client_is_done || codec_.client_gone()) return {Kind::close};
  return {Kind::linger, patience};
}

}  // namespace weft::http1
