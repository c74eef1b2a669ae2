#pragma once

#include "loading/assignment.hpp"
#include "weft/config/schema.hpp"
#include "weft/config/settings.hpp"

namespace weft::config {

/// Declares the server's own keys in `root`, bound to the fields of `settings`.
void declare_server_settings(Section& root, Settings& settings, bool has_demo);

/// Throws a Fault if two settings, each valid alone, contradict each other.
void check_consistency(const Settings& settings, const Assignments& assignments);

}  // namespace weft::config
