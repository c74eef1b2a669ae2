#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <vector>

namespace weft::config {

/// Where a setting got its value, and how that value may be shown.
struct Assignment {
  std::string place;
  std::size_t order = 0;           ///< Grows with each assignment; 0 for a default.
  std::vector<std::string> shown;  ///< Canonical items, with references in place of secrets.
  bool has_references = false;
};

/// By the setting's dotted path.
using Assignments = std::map<std::string, Assignment>;

}  // namespace weft::config
