// What a handler's reads and writes do on HTTP/1.
#include <system_error>

#include "http/http1/session.hpp"
#include "weft/scheduler/cancellation.hpp"

namespace weft::http1 {
namespace {

std::string_view status_line(int status) {
  static const auto& lines = *[] {
    auto* made = new std::array<std::string, 600>;  // Outlives static destructors.
    for (int code = 100; code < std::ssize(*made); ++code) {
      (*made)[code] = "HTTP/1.1 " + std::to_string(code) + ' ' +
                      std::string(http::reason_phrase(code)) + "\r\n";
    }
    return made;
  }();
  return lines[status];
}

}  // namespace

std::string_view Session::receive() {
  if (terms_.expects_continue) {
    terms_.expects_continue = false;
    const std::scoped_lock lock(writing_);
    add_continue();
    writer_.flush();
  }
  try {
    return reader_.read_body(may_pause() ? Duration::max() : limits_.stall_timeout);
  } catch (const std::system_error&) {
    read_failed_ = true;
    throw Cancelled();
  }
}

// Only once the handler reads, so that one that refuses the request spares the client the upload.
void Session::add_continue() {
  if (std::exchange(owes_continue_, false)) writer_.held().append(status_line(100), "\r\n");
}

bool Session::send(const ReplyPart& part) {
  if (part.last) {
    standby_.reset();  // The handler has returned, so no other task is left to write.
    add_part(part);
  } else {
    const std::scoped_lock lock(writing_);
    add_part(part);
    writer_.flush();
  }
  return !writer_.broken();
}

bool Session::send_file(int file, std::uint64_t offset, std::uint64_t size) {
  const std::scoped_lock lock(writing_);
  add_head(false);
  writer_.send_file(file, offset, size);
  return !writer_.broken();
}

void Session::add_switching_head() {
  keep_alive_ = chunked_reply_ = owes_continue_ = false;
  http::ByteBuffer& out = writer_.held();
  out.append(status_line(101), "Connection: Upgrade\r\n");
  for (const auto [name, value] : response.headers()) {
    if (!is_framing_field(name)) out.append(name, ": ", value, "\r\n");
  }
  out.append("\r\n");
  reader_.expect_close();
  socket_->probe_when_silent();  // No timeout applies from here on.
}

void Session::add_part(const ReplyPart& part) {
  if (part.first) response.status() == 101 ? add_switching_head() : add_head(part.last);
  if (!chunked_reply_) return writer_.add_bytes(part.bytes);
  writer_.add_chunk(part.bytes);
  if (part.last) writer_.add_last_chunk(response.trailers());
}

bool Session::can_skip_body() const noexcept {
  return !body_failed() && !owes_continue_ && reader_.bytes_left() <= most_discarded;
}

void Session::add_head(bool whole) {
  // A handler that streams may read later, and 100 cannot follow the final status.
  if (!whole && response.status() < 300) add_continue();
  const bool unframed = reply_has_body() && !reply_length();
  // No write may come for a long time to show that the client has gone.
  if (unframed && response.content_type().starts_with("text/event-stream"))
    socket_->probe_when_silent();
  chunked_reply_ = unframed && !terms_.is_1_0;
  keep_alive_ = terms_.keep_alive && !(unframed && terms_.is_1_0) && !service_->draining() &&
                arrived_at < retires_at_ && (whole ? can_skip_body() : !owes_continue_);
  write_head(response, reply_length());
}

// The connection is of no further use to the client, since the handler still has it.
void Session::send_instead(const Response& substitute) {
  const std::scoped_lock lock(writing_);
  keep_alive_ = chunked_reply_ = false;
  write_head(substitute, substitute.body().size());
  if (head.method != "HEAD") writer_.add_bytes(substitute.body());
  writer_.flush();
}

void Session::write_head(const Response& reply, std::optional<std::uint64_t> length) {
  owes_continue_ = false;
  http::ByteBuffer& out = writer_.held();
  out.append(status_line(reply.status()));
  bool dated = false;
  for (const auto [name, value] : reply.headers()) {
    dated = dated || http::iequals(name, "Date");
    if (is_framing_field(name) || http::iequals(name, "Content-Type")) continue;
    out.append(name, ": ", value, "\r\n");
  }
  if (reply.headers().has_token("Connection", "close")) keep_alive_ = false;
  if (!dated) out.append("Date: ", date_.now(), "\r\n");
  if (const std::string_view type = reply.content_type(); !type.empty()) {
    out.append("Content-Type: ", type, "\r\n");
  }
  if (length) {
    out.append("Content-Length: ");
    out.append_number(*length);
    out.append("\r\n");
  }
  if (chunked_reply_) out.append("Transfer-Encoding: chunked\r\n");
  if (!keep_alive_) out.append("Connection: close\r\n");
  if (keep_alive_ && terms_.is_1_0) out.append("Connection: keep-alive\r\n");
  out.append("\r\n");
}

// A missing last chunk or a short body tells the client. On HTTP/1.0 only a reset can.
void Session::abort() noexcept {
  standby_.reset();
  keep_alive_ = false;
  must_reset_ = head_sent() && terms_.is_1_0 && !reply_length();
}

bool Session::client_gone() const noexcept {
  return writer_.broken() || read_failed_ || socket_->file().was_reset();
}

void Session::cancel_task_on_disconnect(bool cancel) noexcept {
  socket_->file().cancel_handler_on_reset(cancel);
}

}  // namespace weft::http1
