#include "handlers/conditions.hpp"

#include "weft/http/syntax.hpp"

namespace weft::server {
namespace {

bool lists_etag(const Headers& request, std::string_view name, std::string_view etag,
                bool weak_will_do) {
  return std::ranges::any_of(request.get_all(name), [&](std::string_view list) {
    while (!list.empty()) {
      std::string_view tag = http::trimmed(http::take_until(list, ','));
      if (weak_will_do && tag.starts_with("W/")) tag.remove_prefix(2);
      if (tag == etag || tag == "*") return true;
    }
    return false;
  });
}

std::optional<std::time_t> date_in(const Headers& request, std::string_view name) {
  const std::optional<std::string_view> text = request.get(name);
  return text ? http::parse_date(*text) : std::nullopt;
}

// A position too large for any file is still a position.
std::optional<std::uint64_t> position(std::string_view digits) noexcept {
  if (digits.empty() || digits.find_first_not_of("0123456789") != std::string_view::npos)
    return std::nullopt;
  return http::parse_number<std::uint64_t>(digits).value_or(UINT64_MAX);
}

Selection select_range(std::string_view range, std::uint64_t size) noexcept {
  const Selection whole{.size = size};
  if (!http::iequals(http::take_until(range, '='), "bytes") ||
      range.find('-') == std::string_view::npos || size == 0)
    return whole;
  const std::string_view from = http::trimmed(http::take_until(range, '-'));
  const std::optional<std::uint64_t> first = position(from);
  const std::optional<std::uint64_t> last =
      range.empty() && first ? UINT64_MAX : position(http::trimmed(range));
  if (!last || (!from.empty() && (!first || *first > *last))) return whole;
  const std::uint64_t start = first ? *first : size - std::min(*last, size);
  if (start >= size) return {416};
  return {206, start, (first ? std::min(*last, size - 1) + 1 : size) - start};
}

}  // namespace

Selection select_bytes(const Headers& request, const FileVersion& file, bool allows_ranges) {
  if (request.contains("If-Match")
          ? !lists_etag(request, "If-Match", file.etag, false)
          : date_in(request, "If-Unmodified-Since").value_or(file.modified) < file.modified) {
    return {412};
  }
  // Only the very date counts, or a rollback to older files would never reach a client.
  const auto is_current = [&file](std::optional<std::time_t> date) {
    return file.date_is_reliable && date == file.modified;
  };
  if (request.contains("If-None-Match") ? lists_etag(request, "If-None-Match", file.etag, true)
                                        : is_current(date_in(request, "If-Modified-Since"))) {
    return {304};
  }
  const std::optional<std::string_view> range = request.get("Range");
  const std::optional<std::string_view> version = request.get("If-Range");
  if (!range || !allows_ranges ||
      (version && version != file.etag && !is_current(http::parse_date(*version))))
    return {.size = file.size};
  return select_range(*range, file.size);
}

}  // namespace weft::server
