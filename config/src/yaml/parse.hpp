#pragma once

#include <string>
#include <string_view>

#include "yaml/node.hpp"

namespace weft::config {

/// Parses one YAML document, or none, or throws a Fault that names `file` and the line.
YamlNode parse_yaml(std::string_view bytes, const std::string& file);

}  // namespace weft::config
