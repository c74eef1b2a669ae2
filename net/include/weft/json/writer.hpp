// Builds the text of a JSON body.
#pragma once

#include <boost/json/value.hpp>
#include <cstdint>
#include <cstring>
#include <memory>
#include <string>
#include <string_view>

#include "weft/http/response.hpp"

namespace weft::detail::json {

/// The caller puts a comma after every item and member, and `close` takes the last one back.
class Writer {
 public:
  Writer();
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;
  ~Writer();

  void put(char symbol) {
    reserve(1);
    *next_++ = symbol;
  }
  /// For text that needs no escapes.
  void put(std::string_view text) {
    reserve(text.size());
    std::memcpy(next_, text.data(), text.size());
    next_ += text.size();
  }
  void close(char bracket) {
    if (next_[-1] == ',') --next_;
    put(bracket);
  }

  void write_number(std::int64_t number);
  void write_number(std::uint64_t number);
  void write_number(float number);
  void write_number(double number);
  void write_number(long double number);
  void write_string(std::string_view text);
  void write_tree(const boost::json::value& tree);

  /// What has been written. Its strings may still hold bytes that are not UTF-8.
  [[nodiscard]] std::string_view text() const noexcept;
  /// Makes the text the body. This is the writer's last use.
  void finish(Response& response);

 private:
  struct Buffer;

  void reserve(std::size_t size) {
    if (static_cast<std::size_t>(end_ - next_) < size) [[unlikely]]
      grow(size);
  }
  void grow(std::size_t size);
  template <class T>
  void write_floating(T number);

  std::unique_ptr<Buffer> buffer_;
  char* next_;
  char* end_;
};

}  // namespace weft::detail::json
