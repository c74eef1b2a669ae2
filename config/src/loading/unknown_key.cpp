#include "loading/unknown_key.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "text/strings.hpp"

namespace weft::config {
namespace {

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      const std::size_t replaced = diagonal + (letter == to[i - 1] ? 0 : 1);
      diagonal = std::exchange(row[i], std::min({replaced, row[i] + 1, row[i - 1] + 1}));
    }
  }
  return row.back();
}

const Section::Entry* spelled_like(std::string_view key, const Section& section) {
  const Section::Entry* nearest = nullptr;
  std::size_t too_far = key.size() <= 3 ? 2 : 3;
  for (const Section::Entry& entry : section.entries()) {
    const std::size_t distance = edit_distance(lower_case(key), lower_case(entry.key));
    if (distance < too_far) {
      too_far = distance;
      nearest = &entry;
    }
  }
  return nearest;
}

/// The section that has `key`, which may also be written as a dotted path.
const Section* owner_of(std::string_view key, const Section& section) {
  for (const Section::Entry& entry : section.entries()) {
    if (detail::equal_ignoring_case(key, entry.key)) return &section;
    if (detail::equal_ignoring_case(key, entry.path)) return &section;
    if (const Section* owner = entry.section ? owner_of(key, *entry.section) : nullptr) {
      return owner;
    }
  }
  return nullptr;
}

std::string suggestion(std::string_view key, const Section& section, const Section& root) {
  if (const Section::Entry* nearest = spelled_like(key, section)) {
    return "did you mean " + in_quotes(nearest->key) + '?';
  }
  if (const Section* owner = owner_of(key, root)) {
    return "did you mean " + in_quotes(key.substr(key.rfind('.') + 1)) +
           (owner == &root ? " at the top level" : " nested in " + owner->path()) + '?';
  }
  std::vector<std::string> keys;
  for (const Section::Entry& entry : section.entries()) keys.push_back(entry.key);
  if (keys.empty()) return "this program declares no settings there";
  return "expected " + detail::list_alternatives(keys);
}

}  // namespace

std::string describe_unknown_key(std::string_view key, const Section& section,
                                 const Section& root) {
  return "unknown key " + in_quotes(key) + (&section == &root ? "" : " in " + section.path()) +
         "; " + suggestion(key, section, root);
}

}  // namespace weft::config
