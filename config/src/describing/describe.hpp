// What the declarations say, for people and for editors. Each gives lists and maps a sample item,
// so the variables under `root` are of no use afterwards.
#pragma once

#include <string>

#include "weft/config/schema.hpp"

namespace weft::config {

/// Each key with its help, what it accepts and its default.
std::string settings_help(Section& root);
/// The same as a Markdown page.
std::string settings_reference(Section& root);
std::string json_schema(Section& root);

}  // namespace weft::config
