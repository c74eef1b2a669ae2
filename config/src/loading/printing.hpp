#pragma once

#include <string>

#include "loading/assignment.hpp"
#include "weft/config/schema.hpp"

namespace weft::config {

/// Every setting in the order of declaration, as YAML that loads to the same result.
std::string canonical_yaml(const Section& root, const Assignments& assignments);

/// Each key with its help, what it accepts and its variable's value as the default, for --help.
std::string settings_help(const Section& section);

}  // namespace weft::config
