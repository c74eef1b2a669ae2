#pragma once

#include <string>
#include <string_view>

#include "weft/config/schema.hpp"

namespace weft::config {

/// Says that `section` has no `key`, and what the user may have meant: a key with a like spelling,
/// one that stands elsewhere under `root`, or else any of the section's keys.
std::string describe_unknown_key(std::string_view key, const Section& section, const Section& root);

}  // namespace weft::config
