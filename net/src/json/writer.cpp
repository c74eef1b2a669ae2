#include "weft/json/writer.hpp"

#include <simdjson.h>

#include <algorithm>
#include <array>
#include <boost/json/visit.hpp>
#include <charconv>
#include <cmath>

#include "socket/pool.hpp"
#include "weft/json.hpp"
#include "weft/metrics/text.hpp"

namespace weft {
namespace detail::json {
namespace {

constexpr std::size_t largest_kept_buffer = 64 << 10;
constexpr std::size_t longest_number = 48;

constexpr bool needs_escape(unsigned char byte) noexcept {
  return byte < ' ' || byte == '"' || byte == '\\';
}

// The same test on eight bytes: subtracting sets the top bit of a byte that is below the bound.
constexpr bool any_needs_escape(std::uint64_t bytes) noexcept {
  constexpr std::uint64_t each = 0x0101'0101'0101'0101;
  const std::uint64_t below =
      (bytes - each * ' ') | ((bytes ^ each * '"') - each) | ((bytes ^ each * '\\') - each);
  return (below & ~bytes & each * 0x80) != 0;
}

/// Copies the start of `text` that needs no escapes, and returns its size.
std::size_t copy_plain(std::string_view text, char* to) noexcept {
  std::size_t size = 0;
  for (std::uint64_t bytes = 0; size + sizeof(bytes) <= text.size(); size += sizeof(bytes)) {
    std::memcpy(&bytes, text.data() + size, sizeof(bytes));
    if (any_needs_escape(bytes)) break;
    std::memcpy(to + size, &bytes, sizeof(bytes));
  }
  for (; size < text.size() && !needs_escape(text[size]); ++size) to[size] = text[size];
  return size;
}

void put_escape(Writer& writer, char byte) {
  constexpr std::string_view named = "\"\\\n\r\t\b\f";
  constexpr std::string_view digits = "0123456789abcdef";
  writer.put('\\');
  if (const auto* name = std::ranges::find(named, byte); name != named.end())
    return writer.put(R"("\nrtbf)"[name - named.begin()]);
  writer.put("u00");
  writer.put(digits[byte >> 4]);
  writer.put(digits[byte & 15]);
}

}  // namespace

struct Writer::Buffer {
  using Pool = net::Pool<Buffer, 2>;

  std::string bytes = std::string(1024, '\0');
};

Writer::Writer()
    : buffer_(Buffer::Pool::instance().take()),
      next_(buffer_->bytes.data()),
      end_(next_ + buffer_->bytes.size()) {}

Writer::~Writer() {
  if (buffer_ && buffer_->bytes.size() <= largest_kept_buffer)
    Buffer::Pool::instance().give(std::move(buffer_));
}

std::string_view Writer::text() const noexcept { return {buffer_->bytes.data(), next_}; }

void Writer::grow(std::size_t size) {
  // In steps, so that only pages in use are touched. The string's capacity still doubles.
  const std::size_t used = text().size();
  buffer_->bytes.resize(used + size + 4096);
  next_ = buffer_->bytes.data() + used;
  end_ = buffer_->bytes.data() + buffer_->bytes.size();
}

void Writer::write_number(std::int64_t number) {
  reserve(longest_number);
  next_ = std::to_chars(next_, end_, number).ptr;
}

void Writer::write_number(std::uint64_t number) {
  reserve(longest_number);
  next_ = std::to_chars(next_, end_, number).ptr;
}

template <class T>
void Writer::write_floating(T number) {
  if (!std::isfinite(number)) return put("null");
  // Many parsers take -0 for an integer, and lose its sign.
  if (number == 0) return put(std::signbit(number) ? "-0.0" : "0");
  reserve(longest_number);
  // JavaScript's bounds. The shortest form of all would make 100000 into 1e+05.
  const bool is_plain = std::abs(number) >= T(1e-6) && std::abs(number) < T(1e21);
  const auto format = is_plain ? std::chars_format::fixed : std::chars_format::scientific;
  next_ = std::to_chars(next_, end_, number, format).ptr;
}

void Writer::write_number(float number) { write_floating(number); }
void Writer::write_number(double number) { write_floating(number); }
void Writer::write_number(long double number) { write_floating(number); }

void Writer::write_string(std::string_view text) {
  put('"');
  while (true) {
    reserve(text.size());
    const std::size_t plain = copy_plain(text, next_);
    next_ += plain;
    if (plain == text.size()) return put('"');
    put_escape(*this, text[plain]);
    text.remove_prefix(plain + 1);
  }
}

void Writer::write_tree(const boost::json::value& tree) {
  boost::json::visit([this](const auto& value) { encode(*this, value); }, tree);
}

void Writer::finish(Response& response) {
  const std::string_view body = text();
  if (!simdjson::validate_utf8(body.data(), body.size())) return response.json(valid_utf8(body));
  if (body.size() <= largest_kept_buffer) return response.json(body);
  response.json({});
  buffer_->bytes.resize(body.size());
  response.body() = std::move(buffer_->bytes);
  buffer_.reset();
}

}  // namespace detail::json

void write_json(Response& response, const boost::json::value& document) {
  write_json<boost::json::value>(response, document);
}

}  // namespace weft
