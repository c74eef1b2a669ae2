#pragma once

#include <string>

#include "loading/assignment.hpp"
#include "weft/config/schema.hpp"

namespace weft::config {

/// Every setting in the order of declaration, as YAML that loads to the same result.
std::string canonical_yaml(const Section& root, const Assignments& assignments);

/// Its variable's value, as YAML.
std::string printed_value(const Setting& setting);

/// `message`, with each value that came from a reference replaced by that reference.
std::string without_secrets(std::string message, const Assignments& assignments);

}  // namespace weft::config
