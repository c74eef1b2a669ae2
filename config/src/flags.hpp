#pragma once

#include <optional>
#include <string>
#include <vector>

namespace weft::config {

struct Flags {
  std::optional<std::string> config_file;
  std::vector<std::string> overrides;  ///< Each --set's argument.
  bool check = false;
  bool health_check = false;
  bool reference = false;
  bool schema = false;
  bool version = false;
  std::optional<std::string> usage;  ///< Set by --help.
};

/// Throws a Fault at `program_name` if the command line is malformed.
Flags parse_flags(const std::string& program_name, int argc, const char* const* argv);

}  // namespace weft::config
