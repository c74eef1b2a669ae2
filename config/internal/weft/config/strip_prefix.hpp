#pragma once

#include <string>

#include "weft/config/codec.hpp"

namespace weft::config {

/// What a route takes off the start of a path: all of its own, only `part`, or nothing.
struct StripPrefix {
  bool all = false;
  std::string part = {};

  /// Without a last slash.
  [[nodiscard]] std::string of(const std::string& route_path) const {
    const std::string& prefix = all ? route_path : part;
    return prefix.substr(0, prefix.find_last_not_of('/') + 1);
  }
};

template <>
struct detail::Codec<StripPrefix> {
  static std::string noun() { return "true, false or a path such as /api"; }
  static Syntax syntax() { return {"boolean", Codec<bool>::syntax().pattern + "|/.*"}; }
  static StripPrefix parse(std::string_view text) {
    return text.starts_with('/') ? StripPrefix{.part = std::string(text)}
                                 : StripPrefix{parse_bool(text)};
  }
  static std::string format(const StripPrefix& value) {
    return value.part.empty() ? Codec<bool>::format(value.all) : value.part;
  }
};

}  // namespace weft::config
