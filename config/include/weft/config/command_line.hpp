#pragma once

#include <functional>
#include <iosfwd>
#include <optional>
#include <string>

#include "weft/config/settings.hpp"

namespace weft::config {

class Section;

/// What differs between the programs that share Weft's flags and settings.
struct Program {
  std::string name;
  std::string version;
  bool has_demo = false;                      ///< Whether the `demo` key exists.
  std::function<void(Section&)> declare_app;  ///< Declares the keys under `app:`. May be empty.
};

/// What the command line, the environment and the settings file ask for.
struct Invocation {
  /// Set once --help, --version, --check or a fault has been printed: exit with it.
  std::optional<int> exit_code;
  Settings settings;
  /// What --check prints. It holds references in place of secrets.
  std::string effective_yaml;
  /// Whether to probe a running server's /healthz instead of serving.
  bool health_check = false;
};

/// Gives an environment variable's value, or nothing if it is unset.
using Environment = std::function<std::optional<std::string>(const std::string& name)>;

/// The `Environment` of this process.
std::optional<std::string> process_environment(const std::string& name);

/// Applies defaults, the file, the environment and --set, in that order, to the result and to the
/// variables that `program.declare_app` binds. A fault is one line on `err` and exit code 2.
/// It reads files and parses recursively, so call it on a thread's stack and not in a task.
Invocation load(const Program& program, int argc, const char* const* argv, std::ostream& out,
                std::ostream& err, const Environment& environment = process_environment);

}  // namespace weft::config
