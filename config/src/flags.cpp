#include "flags.hpp"

#include <CLI/CLI.hpp>

#include "text/fault.hpp"
#include "text/strings.hpp"

namespace weft::config {

Flags parse_flags(const std::string& program_name, int argc, const char* const* argv) {
  Flags flags;
  std::string config_file;
  CLI::App parser("", program_name);
  const CLI::Option* config =
      parser.add_option("--config", config_file, "Read settings from a YAML file")
          ->type_name("FILE");
  parser.add_option("--set", flags.overrides, "Override one setting; may be repeated")
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false);
  parser.add_flag("--check", flags.check, "Check the settings, print them as YAML and exit");
  parser.add_flag("--health-check", flags.health_check, "Ask a running server's /healthz and exit");
  parser.add_flag("--reference", flags.reference, "Print every key as a Markdown table and exit");
  parser.add_flag("--schema", flags.schema,
                  "Print a JSON Schema of the file, for editors, and exit");
  parser.add_flag("--version", flags.version, "Print the version and exit");

  try {
    parser.parse(argc, argv);
  } catch (const CLI::CallForHelp&) {
    flags.usage = parser.help();
  } catch (const CLI::ParseError& error) {
    throw Fault(program_name, printable(error.what()) + "; see --help");
  }
  if (config->count() > 0) flags.config_file = config_file;
  return flags;
}

}  // namespace weft::config
