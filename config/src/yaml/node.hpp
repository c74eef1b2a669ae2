#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace weft::config {

/// A YAML value, with aliases expanded and `<<` merged. Scalars stay text: the schema types them.
struct YamlNode {
  enum class Kind : std::uint8_t { null, scalar, list, map };

  Kind kind = Kind::null;
  std::string text;                ///< Of a scalar.
  int line = 0;                    ///< From 1. For a member of a map, the line of its key.
  std::string key;                 ///< Of a member of a map.
  std::vector<YamlNode> children;  ///< A list's items or a map's members.
};

}  // namespace weft::config
