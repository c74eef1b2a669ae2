#include "http/http1/writer.hpp"

#include <array>
#include <system_error>

#include "weft/http/syntax.hpp"

namespace weft::http1 {

void Writer::attach(net::Socket& socket, Duration stall_timeout) noexcept {
  socket_ = &socket;
  stall_timeout_ = stall_timeout;
  if (broken()) broken_ = stalled_ = false;
}

void Writer::detach() noexcept {
  held_.clear();
  shrink();
}

void Writer::shrink() noexcept {
  if (held_.capacity() > net::Charge::included) held_ = {};
  held_charge_.clear();
}

void Writer::add_chunk(std::string_view bytes) {
  if (bytes.empty()) return;  // An empty chunk would end the body.
  held_.append_number(bytes.size(), 16);
  held_.append("\r\n");
  add(bytes, "\r\n");
}

void Writer::add_last_chunk(const Headers& trailers) {
  held_.append("0\r\n");
  for (const auto [name, value] : trailers) {
    if (!is_framing_field(name)) held_.append(name, ": ", value, "\r\n");
  }
  held_.append("\r\n");
}

void Writer::add(std::string_view bytes, std::string_view suffix) {
  constexpr std::size_t most_copied = 8 * 1024;
  constexpr std::size_t most_held = 32 * 1024;
  if (bytes.size() > most_copied || held_.size() > most_held) return write(bytes, suffix);
  held_.append(bytes, suffix);
}

void Writer::write(std::string_view bytes, std::string_view suffix) {
  std::array pieces{held_.view(), bytes, suffix};
  held_.clear();
  unless_broken(
      [&] { socket_->write(std::span(pieces).first(bytes.empty() ? 1 : 3), stall_timeout_); });
}

void Writer::send_file(net::FilePart file) {
  const std::string_view head = held_.view();
  held_.clear();
  unless_broken([&] { socket_->send_file(head, file, stall_timeout_); });
}

template <class Step>
void Writer::unless_broken(Step step) {
  if (broken()) return;
  held_charge_.resize(held_.capacity());
  try {
    step();
  } catch (const std::system_error& error) {
    stalled_ = error.code() == std::errc::timed_out;
    broken_ = true;
  } catch (...) {
    broken_ = true;  // Some of the bytes may have gone, so nothing can follow them.
    throw;
  }
}

bool is_framing_field(std::string_view name) noexcept {
  return http::iequals(name, "Content-Length") || http::iequals(name, "Transfer-Encoding") ||
         http::iequals(name, "Connection");
}

}  // namespace weft::http1
