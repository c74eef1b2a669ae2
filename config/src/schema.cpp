#include "weft/config/schema.hpp"

#include <stdexcept>

#include "text/strings.hpp"
#include "weft/http/syntax.hpp"

namespace weft::config {

ListSetting& Section::add(std::string_view key, std::vector<std::string>& variable,
                          std::string help) {
  return adopt(key, std::make_unique<ListSetting>(variable, std::move(help)));
}

Section& Section::section(std::string_view key) {
  if (const Entry* known = find(key); known != nullptr && known->section) return *known->section;
  Entry& entry = new_entry(key);
  entry.section = std::make_unique<Section>();
  entry.section->path_ = entry.path;
  entry.section->reloadable_ = reloadable_;
  return *entry.section;
}

Section& Section::optional(bool& given) {
  given_ = &given;
  return *this;
}

void Section::mark_given() const {
  if (given_) *given_ = true;
}

Section& Section::reloadable() {
  reloadable_ = true;
  return *this;
}

void Section::of_items(Kind kind, DeclareItem declare) {
  kind_ = kind;
  declare_item_ = std::move(declare);
}

const Section::Entry& Section::add_item(const std::string& key) {
  declare_item_(*this, key);
  return entries_.back();
}

const Section::Entry* Section::find(std::string_view key) const {
  if (kind_ != Kind::keys) {
    const auto item = items_.find(lower_case(key));
    return item == items_.end() ? nullptr : &entries_[item->second];
  }
  for (const Entry& entry : entries_) {
    if (detail::equal_ignoring_case(entry.key, key)) return &entry;
  }
  return nullptr;
}

Section::Entry& Section::new_entry(std::string_view key) {
  std::string path = (path_.empty() ? "" : path_ + '.').append(key);
  static constexpr http::Alphabet allowed("_-");
  if (key.empty() || !allowed.spells(key)) {
    throw std::invalid_argument("cannot declare the setting " + in_quotes(path) +
                                ": a key is made of letters, digits, _ and -");
  }
  if (find(key) != nullptr) {
    throw std::invalid_argument("the setting " + in_quotes(path) + " is declared twice");
  }
  if (kind_ != Kind::keys) items_.emplace(lower_case(key), entries_.size());
  entries_.reserve(8);
  return entries_.emplace_back(Entry{.key = std::string(key), .path = std::move(path)});
}

}  // namespace weft::config
