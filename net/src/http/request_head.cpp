#include "weft/http/request_head.hpp"

#include "weft/http/fields.hpp"
#include "weft/http/rejection.hpp"

namespace weft::http {

void check_host(std::string_view host) {
  static constexpr Alphabet allowed("-._~!$&'()*+,;=%:[]");
  if (!allowed.spells(host)) throw malformed("the host has a character that no host has");
}

void RequestHead::check_target() {
  if (method == std::string_view("CONNECT"))
    throw Rejection(Rejection::Reason::unsupported, 501, "this server opens no tunnels");
  target.parse();
  check_host(target.authority());
  if (target.path() == "*" && method != "OPTIONS")
    throw malformed("only OPTIONS can have the target *");
}

std::size_t RequestHead::memory() const noexcept {
  return method.size() + target.memory() + RawFields::memory(headers);
}

void RequestHead::recycle() noexcept {
  method.clear();
  if (method.capacity() > 64) method.shrink_to_fit();
  target.recycle();
  RawFields::recycle(headers);
  content_length.reset();
}

}  // namespace weft::http
