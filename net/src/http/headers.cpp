#include "weft/http/headers.hpp"

#include <algorithm>
#include <stdexcept>

#include "weft/http/syntax.hpp"

namespace weft {

Headers::Headers(std::initializer_list<Field> fields) {
  for (const auto& [name, value] : fields) add(name, value);
}

std::vector<std::string_view> Headers::get_all(std::string_view name) const {
  std::vector<std::string_view> values;
  for (const Field candidate : *this) {
    if (http::iequals(candidate.name, name)) values.push_back(candidate.value);
  }
  return values;
}

bool Headers::has_token(std::string_view name, std::string_view token) const noexcept {
  for (auto [candidate, list] : *this) {
    if (!http::iequals(candidate, name)) continue;
    while (!list.empty()) {
      if (http::iequals(http::trimmed(http::take_until(list, ',')), token)) return true;
    }
  }
  return false;
}

void Headers::add(std::string_view name, std::string_view value) {
  if (!http::is_token(name)) {
    throw std::invalid_argument('"' + std::string(name) + "\" is not a valid header name");
  }
  if (!http::is_field_value(value)) {
    throw std::invalid_argument("the value for the header " + std::string(name) +
                                " holds a line break or another control character");
  }
  std::string copy;
  if (text_.size() + name.size() + value.size() > text_.capacity()) {
    copy.append(name).append(value);  // They may be views into the text, which is about to move.
    value = std::string_view(copy).substr(name.size());
    name = std::string_view(copy).substr(0, name.size());
  }
  add_checked(name, http::trimmed(value));
}

void Headers::add_checked(std::string_view name, std::string_view value) {
  const std::size_t start = text_.size();
  text_.resize(start + name.size() + value.size());
  std::ranges::copy(value, std::ranges::copy(name, text_.data() + start).out);
  Entry& entry = entries_.emplace_back();
  entry.start = static_cast<std::uint32_t>(start);
  entry.name_size = static_cast<std::uint32_t>(name.size());
  entry.value_size = static_cast<std::uint32_t>(value.size());
  unfinished_.start = static_cast<std::uint32_t>(text_.size());
}

void Headers::set(std::string_view name, std::string_view value) {
  add(name, value);
  const Entry added = entries_.back();
  remove(field(added).name);
  entries_.push_back(added);
}

void Headers::remove(std::string_view name) noexcept {
  std::erase_if(entries_,
                [&](const Entry& entry) { return http::iequals(field(entry).name, name); });
}

void Headers::clear() noexcept {
  text_.clear();
  entries_.clear();
  unfinished_ = {};
}

void Headers::extend_name(std::string_view piece) {
  text_ += piece;
  unfinished_.name_size += static_cast<std::uint32_t>(piece.size());
}

void Headers::end_field() {
  const std::size_t value_start = unfinished_.start + unfinished_.name_size;
  while (text_.size() > value_start && (text_.back() == ' ' || text_.back() == '\t')) {
    text_.pop_back();
  }
  unfinished_.value_size = static_cast<std::uint32_t>(text_.size() - value_start);
  entries_.push_back(unfinished_);
  unfinished_ = {.start = static_cast<std::uint32_t>(text_.size())};
}

}  // namespace weft
