#pragma once

#include <cstddef>
#include <string>
#include <unordered_map>
#include <vector>

#include "text/fault.hpp"

namespace weft::config {

/// Where a setting got its value, and how that value may be shown.
struct Assignment {
  std::string place;
  std::size_t order = 0;           ///< Grows with each assignment; 0 for a default.
  std::vector<std::string> shown;  ///< Canonical items, with references in place of secrets.
  std::vector<std::string> value;  ///< May hold secrets: never print it.
  bool has_references = false;
};

/// By the dotted path. A section that was given has one too, for its place.
using Assignments = std::unordered_map<std::string, Assignment>;

inline Fault fault_at(const Assignments& assignments, const std::string& key,
                      const std::string& problem) {
  const auto found = assignments.find(key);
  return {found == assignments.end() ? key : found->second.place + ": " + key, problem};
}

}  // namespace weft::config
