#include "http/part_head.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>
#include <vector>

#include "weft/http/fields.hpp"
#include "weft/http/rejection.hpp"

namespace weft::http {
namespace {

using Parameters = std::vector<std::pair<std::string_view, std::string>>;

enum class Backslash { literal, escapes };

// Takes a value that starts with a quote. Empty if the closing quote is missing.
std::optional<std::string> take_quoted(std::string_view& text, Backslash backslash) {
  std::string value;
  for (std::size_t index = 1; index < text.size(); ++index) {
    if (text[index] == '"') {
      text.remove_prefix(index + 1);
      return value;
    }
    const std::string_view pair = text.substr(index, 2);
    if (backslash == Backslash::escapes && (pair == "\\\"" || pair == "\\\\")) ++index;
    value += text[index];
  }
  return std::nullopt;
}

std::optional<Parameters> try_parameters(std::string_view text, Backslash backslash) {
  Parameters found;
  take_until(text, ';');
  while (!trimmed(text).empty()) {
    const std::string_view name = trimmed(take_until(text, '='));
    if (!is_token(name)) return std::nullopt;
    text = trimmed(text);
    if (!text.starts_with('"')) {
      found.emplace_back(name, trimmed(take_until(text, ';')));
      continue;
    }
    std::optional<std::string> value = take_quoted(text, backslash);
    if (!value || !trimmed(take_until(text, ';')).empty()) return std::nullopt;
    found.emplace_back(name, std::move(*value));
  }
  return found;
}

// Browsers and curl send a backslash as it is, even before the closing quote. Go and curl before
// 7.81 escape quotes with one, which shows as a field that makes no sense the first way.
Parameters parameters_of(std::string_view field, std::string_view value) {
  std::optional<Parameters> found = try_parameters(value, Backslash::literal);
  if (!found) found = try_parameters(value, Backslash::escapes);
  if (!found) throw malformed("the parameters of " + std::string(field) + " are not valid");
  return std::move(*found);
}

// Null if it is missing. With two, a filter in front of the server might have judged the other.
const std::string* only_parameter(const Parameters& parameters, std::string_view wanted) {
  const std::string* found = nullptr;
  for (const auto& [name, value] : parameters) {
    if (!iequals(name, wanted)) continue;
    if (found) throw malformed("the parameter " + std::string(wanted) + " is repeated");
    found = &value;
  }
  return found;
}

// HTML's forms escape these three alone, so any other % is part of the name.
std::string without_form_escapes(std::string_view text) {
  constexpr std::array<std::pair<std::string_view, char>, 3> escapes{
      {{"%22", '"'}, {"%0D", '\r'}, {"%0A", '\n'}}};
  std::string plain;
  while (!text.empty()) {
    const auto* escape = std::ranges::find_if(
        escapes, [text](const auto& each) { return text.starts_with(each.first); });
    plain += escape == escapes.end() ? text.front() : escape->second;
    text.remove_prefix(escape == escapes.end() ? 1 : escape->first.size());
  }
  return plain;
}

// `UTF-8''caf%C3%A9` (RFC 8187), which .NET sends. Empty for another character set.
std::optional<std::string> decode_extended(std::string_view text) {
  if (!iequals(take_until(text, '\''), "UTF-8")) return std::nullopt;
  take_until(text, '\'');  // The language.
  std::optional<std::string> decoded = percent_decode(text);
  if (!decoded || decoded->find('\0') != std::string::npos)
    throw malformed("a part's filename* is not valid");
  return decoded;
}

// A backslash is an ordinary character, except in the whole paths that old Windows clients send.
std::string_view without_folders(std::string_view path) {
  const bool is_windows_path = path.starts_with("\\\\") || path.find(":\\") == 1;
  path.remove_prefix(path.find_last_of(is_windows_path ? "/\\" : "/") + 1);
  return path == "." || path == ".." ? std::string_view() : path;
}

Headers parse_part_fields(std::string_view lines) {
  Headers fields;
  while (!lines.empty()) {
    std::string_view line = take_until(lines, '\n');
    const bool is_field = line.ends_with('\r') && line.find(':') != std::string_view::npos;
    if (is_field) line.remove_suffix(1);
    const std::string_view name = take_until(line, ':');
    if (!is_field || !is_token(name) || !is_field_value(line))
      throw malformed("a part has a header that is not valid");
    add_unchecked(fields, name, trimmed(line));
  }
  return fields;
}

}  // namespace

std::string multipart_boundary(std::string_view content_type) {
  constexpr std::size_t longest = 200;  // RFC 2046 allows 70, which not every client keeps to.
  const Parameters parameters = parameters_of("Content-Type", content_type);
  const std::string* boundary = only_parameter(parameters, "boundary");
  if (!boundary || boundary->empty() || boundary->size() > longest)
    throw malformed("Content-Type must have a boundary of 1 to 200 characters");
  return *boundary;
}

PartHead parse_part_head(std::string_view lines) {
  PartHead head{.headers = parse_part_fields(lines)};
  const std::vector<std::string_view> dispositions = head.headers.get_all("Content-Disposition");
  if (dispositions.size() != 1 || !iequals(media_type(dispositions.front()), "form-data"))
    throw malformed("each part must have one Content-Disposition: form-data");
  const Parameters parameters = parameters_of("Content-Disposition", dispositions.front());
  if (const std::string* name = only_parameter(parameters, "name"))
    head.name = without_form_escapes(*name);

  const std::string* plain = only_parameter(parameters, "filename");
  const std::string* extended = only_parameter(parameters, "filename*");
  head.is_file = plain != nullptr || extended != nullptr;
  if (plain) head.sent_filename = without_form_escapes(*plain);
  if (extended) head.sent_filename = decode_extended(*extended).value_or(head.sent_filename);
  head.filename = without_folders(head.sent_filename);
  // `curl -F f=@a,b` sends this. As a field, its files would be lost without a word.
  if (!only_parameter(parameters, "filename") &&
      iequals(media_type(head.headers.get("Content-Type").value_or("")), "multipart/mixed"))
    throw malformed("send each file as a part of its own, and not several in one");
  return head;
}

}  // namespace weft::http
