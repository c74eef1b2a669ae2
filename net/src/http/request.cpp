#include "weft/http/request.hpp"

#include <boost/core/demangle.hpp>
#include <charconv>

#include "http/multipart_body.hpp"
#include "weft/http/request_context.hpp"

namespace weft {
namespace {

std::vector<std::string> values_named(std::string_view name, std::string_view pairs,
                                      std::size_t most = SIZE_MAX) {
  std::vector<std::string> values;
  while (!pairs.empty() && values.size() < most) {
    std::string_view pair = http::take_until(pairs, '&');
    if (http::percent_decode(http::take_until(pair, '='), true) != name) continue;
    std::optional<std::string> value = http::percent_decode(pair, true);
    if (!value) throw Error(400, std::string(name) + " has a % that two hex digits do not follow");
    values.push_back(std::move(*value));
  }
  return values;
}

std::optional<std::string> first_of(std::vector<std::string> values) {
  if (values.empty()) return std::nullopt;
  return std::move(values.front());
}

}  // namespace

std::string_view Request::method() const noexcept { return context_.head().method; }
std::string_view Request::target() const noexcept { return context_.head().target.text(); }
std::string_view Request::path() const noexcept { return context_.head().target.path(); }
std::string_view Request::protocol() const noexcept { return context_.head().protocol; }
const net::Endpoint& Request::peer() const noexcept { return context_.head().peer; }
std::string Request::client_ip() const { return context_.client().address.ip(); }
const net::TlsInfo* Request::tls() const noexcept { return context_.head().tls; }
std::string_view Request::route() const noexcept { return context_.route.label; }
const Headers& Request::headers() const noexcept { return context_.headers(); }
const Headers& Request::trailers() const noexcept { return context_.codec().trailers(); }

std::optional<std::uint64_t> Request::content_length() const noexcept {
  return context_.head().content_length;
}

std::span<const std::string_view> Request::segments() const noexcept {
  return context_.head().target.segments();
}

std::string_view Request::host() const noexcept { return context_.head().host(); }

std::string_view Request::param(std::string_view name) const {
  for (const auto& [candidate, value] : context_.route.params) {
    if (candidate == name) return value;
  }
  throw std::logic_error("the route " + std::string(route()) + " has no {" + std::string(name) +
                         '}');
}

std::optional<std::string_view> Request::cookie(std::string_view name) const noexcept {
  for (auto [field, pairs] : headers()) {
    if (!http::iequals(field, "Cookie")) continue;
    while (!pairs.empty()) {
      std::string_view pair = http::take_until(pairs, ';');
      if (http::trimmed(http::take_until(pair, '=')) != name) continue;
      const std::string_view value = http::trimmed(pair);
      const bool quoted = value.size() >= 2 && value.starts_with('"') && value.ends_with('"');
      return quoted ? value.substr(1, value.size() - 2) : value;
    }
  }
  return std::nullopt;
}

std::optional<std::string> Request::query(std::string_view name) const {
  return first_of(values_named(name, context_.head().target.query(), 1));
}

std::vector<std::string> Request::query_all(std::string_view name) const {
  return values_named(name, context_.head().target.query());
}

std::string_view Request::read() { return context_.live_reader().read(); }
std::string_view Request::body() { return context_.live_reader().whole(); }

// It is one of the values, so that other requests pay nothing for it.
http::MultipartBody& Request::multipart_body() {
  if (auto* begun = find<http::MultipartBody>()) return *begun;
  const auto body = std::make_shared<http::MultipartBody>(context_);
  values_.emplace_back(&typeid(http::MultipartBody), body);
  return *body;
}

std::optional<Part> Request::next_part(const PartLimits& limits) {
  return multipart_body().next_part(limits);
}

std::vector<std::string> Request::form_values(std::string_view name, std::size_t most) {
  if (http::MultipartBody::is_type_of(*this)) return multipart_body().values(name, most);
  const std::string_view type = http::media_type(header("Content-Type").value_or(""));
  if (!http::iequals(type, "application/x-www-form-urlencoded")) {
    throw Error(
        415,
        "the body must be of the type application/x-www-form-urlencoded or multipart/form-data");
  }
  return values_named(name, context_.live_reader().decoded(), most);
}

std::optional<std::string> Request::form(std::string_view name) {
  return first_of(form_values(name, 1));
}

std::vector<std::string> Request::form_all(std::string_view name) {
  return form_values(name, SIZE_MAX);
}

std::string Request::id() const {
  static constexpr http::Alphabet plain("-_.:=+/@");
  const std::string_view given = header("X-Request-Id").value_or("");
  if (!given.empty() && given.size() <= 128 && plain.spells(given)) return std::string(given);
  std::string text(16, '0');
  std::to_chars(text.data(), text.data() + text.size(), context_.number() | 1ULL << 63U, 16);
  return text;
}

bool Request::draining() const noexcept { return context_.drain().begun(); }

void Request::cancel_at_drain() {
  if (!context_.drain_watch) context_.drain_watch.emplace(context_.drain(), context_.codec());
}

void* Request::find_value(const std::type_info& type) const noexcept {
  const auto newest = std::find_if(values_.rbegin(), values_.rend(),
                                   [&type](const auto& value) { return *value.first == type; });
  return newest == values_.rend() ? nullptr : newest->second.get();
}

void Request::throw_missing(const std::type_info& type) {
  throw std::logic_error("no middleware has set a " + boost::core::demangle(type.name()));
}

}  // namespace weft
