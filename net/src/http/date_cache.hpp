#pragma once

#include <ctime>
#include <string_view>

#include "weft/http/syntax.hpp"

namespace weft::http {

/// The value of the `Date` header, formatted once a second.
class DateCache {
 public:
  std::string_view now() {
    if (const std::time_t second = std::time(nullptr); second != second_) {
      text_ = format_date(second, buffer_);
      second_ = second;
    }
    return text_;
  }

 private:
  std::time_t second_ = 0;
  DateText buffer_;
  std::string_view text_;
};

}  // namespace weft::http
