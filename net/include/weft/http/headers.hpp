// The header or trailer fields of one message.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "weft/http/syntax.hpp"

namespace weft {
namespace http {
struct RawFields;
}

/// Fields in the order in which they were added. Names match in any letter case. A view into it
/// lasts until the next `add` or `set`.
class Headers {
 public:
  struct Field {
    std::string_view name;
    std::string_view value;
  };

  class Iterator {
   public:
    Iterator(const Headers& headers, std::size_t index) noexcept
        : headers_(&headers), index_(index) {}
    Field operator*() const noexcept { return (*headers_)[index_]; }
    Iterator& operator++() noexcept {
      ++index_;
      return *this;
    }
    bool operator==(const Iterator&) const = default;

   private:
    const Headers* headers_;
    std::size_t index_;
  };

  Headers() = default;
  Headers(std::initializer_list<Field> fields);

  /// The first field of that name.
  [[nodiscard]] std::optional<std::string_view> get(std::string_view name) const noexcept {
    for (const Entry& entry : entries_) {
      if (http::iequals(field(entry).name, name)) return field(entry).value;
    }
    return std::nullopt;
  }
  [[nodiscard]] std::vector<std::string_view> get_all(std::string_view name) const;
  [[nodiscard]] bool contains(std::string_view name) const noexcept {
    return get(name).has_value();
  }
  /// Whether a field of that name is a comma-separated list with `token` in it.
  [[nodiscard]] bool has_token(std::string_view name, std::string_view token) const noexcept;

  /// Throws `std::invalid_argument` for a name that is not a token, or a value with a line break or
  /// another control character. Nothing has changed then.
  void add(std::string_view name, std::string_view value);
  /// As `add`, but it replaces the fields of that name.
  void set(std::string_view name, std::string_view value);
  void remove(std::string_view name) noexcept;
  void clear() noexcept;

  [[nodiscard]] std::size_t size() const noexcept { return entries_.size(); }
  [[nodiscard]] bool empty() const noexcept { return entries_.empty(); }
  Field operator[](std::size_t index) const noexcept { return field(entries_[index]); }
  [[nodiscard]] Iterator begin() const noexcept { return {*this, 0}; }
  [[nodiscard]] Iterator end() const noexcept { return {*this, size()}; }

 private:
  friend struct http::RawFields;

  struct Entry {
    std::uint32_t start = 0;
    std::uint32_t name_size = 0;
    std::uint32_t value_size = 0;
  };

  [[nodiscard]] Field field(const Entry& entry) const noexcept {
    const char* name = text_.data() + entry.start;
    return {{name, entry.name_size}, {name + entry.name_size, entry.value_size}};
  }

  std::string text_;  // Each name and then its value. Reusing it makes a request allocate nothing.
  std::vector<Entry> entries_;
};

}  // namespace weft
