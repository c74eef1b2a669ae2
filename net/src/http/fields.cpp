#include "weft/http/fields.hpp"

#include <array>

namespace weft::http {
namespace {

bool is_always_hop_by_hop(std::string_view name) noexcept {
  static constexpr std::array<std::string_view, 8> names{
      "Connection",          "Keep-Alive", "Proxy-Connection",  "Proxy-Authenticate",
      "Proxy-Authorization", "TE",         "Transfer-Encoding", "Upgrade"};
  return std::ranges::any_of(names, [name](std::string_view hop) { return iequals(name, hop); });
}

}  // namespace

void add_unchecked(Headers& to, std::string_view name, std::string_view value) {
  RawFields::add(to, name, value);
}

void RawFields::add(Headers& to, std::string_view name, std::string_view value) {
  const std::size_t start = to.text_.size();
  to.text_.resize(start + name.size() + value.size());
  std::ranges::copy(value, std::ranges::copy(name, to.text_.data() + start).out);
  Headers::Entry& entry = to.entries_.emplace_back();
  entry.start = static_cast<std::uint32_t>(start);
  entry.name_size = static_cast<std::uint32_t>(name.size());
  entry.value_size = static_cast<std::uint32_t>(value.size());
}

void RawFields::Builder::end_field(Headers& to) {
  for (; value_size_ > 0 && (to.text_.back() == ' ' || to.text_.back() == '\t'); --value_size_)
    to.text_.pop_back();
  Headers::Entry& entry = to.entries_.emplace_back();
  entry.start = static_cast<std::uint32_t>(to.text_.size() - name_size_ - value_size_);
  entry.name_size = static_cast<std::uint32_t>(std::exchange(name_size_, 0));
  entry.value_size = static_cast<std::uint32_t>(std::exchange(value_size_, 0));
}

void RawFields::reserve_like(Headers& headers, const Headers& other) {
  headers.text_.reserve(other.text_.size() + 512);
  headers.entries_.reserve(other.size() + 8);
}

HopByHop::HopByHop(const Headers& message) {
  for (auto [name, list] : message) {
    if (!iequals(name, "Connection")) continue;
    while (!list.empty()) {
      const std::string_view option = trimmed(take_until(list, ','));
      if (!is_always_hop_by_hop(option)) named_.push_back(option);
    }
  }
  std::ranges::sort(named_, LessIgnoringCase());
}

bool HopByHop::contains(std::string_view name) const noexcept {
  return is_always_hop_by_hop(name) || std::ranges::binary_search(named_, name, LessIgnoringCase());
}

void remove_fields_about_body(Headers& reply) noexcept {
  for (const std::string_view name :
       {"Cache-Control", "Content-Disposition", "Content-Encoding", "Content-Length",
        "Content-Range", "Content-Type", "ETag", "Expires", "Last-Modified", "Location"}) {
    reply.remove(name);
  }
}

std::string joined(const Headers& headers, std::string_view name, std::string_view separator) {
  std::string all;
  for (const auto [candidate, value] : headers) {
    if (iequals(candidate, name)) (all += all.empty() ? "" : separator) += value;
  }
  return all;
}

}  // namespace weft::http
