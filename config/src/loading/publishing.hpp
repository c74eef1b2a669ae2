// A reload reaches a program only through its `Reloadable` variables.
#pragma once

#include <stdexcept>

#include "weft/config/schema.hpp"

namespace weft::config {

/// Throws for a plain variable that is marked as reloadable, which handlers could not read safely.
inline void check_reloadable_variables(const Section& app) {
  for (const Section::Entry& entry : app.entries()) {
    if (entry.section) {
      check_reloadable_variables(*entry.section);
    } else if (entry.setting->is_reloadable() && !entry.setting->is_staged()) {
      throw std::invalid_argument("the setting " + entry.path +
                                  " can reload only if its variable is a weft::config::Reloadable");
    }
  }
}

/// Call it once all settings have been accepted, so that a bad file changes nothing.
inline void publish(const Section& section) {
  for (const Section::Entry& entry : section.entries())
    entry.section ? publish(*entry.section) : entry.setting->publish();
}

}  // namespace weft::config
