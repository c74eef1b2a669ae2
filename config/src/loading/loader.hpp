#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "loading/assignment.hpp"
#include "weft/config/command_line.hpp"
#include "weft/config/schema.hpp"
#include "yaml/node.hpp"

namespace weft::config {

/// Writes values into a schema's variables; a later one replaces an earlier. Throws Fault.
class Loader {
 public:
  /// The first two must outlive the loader. A reload refuses an empty file, which is one that is
  /// being written, and leaves the program's plain variables alone, which are in use.
  Loader(Section& root, const Environment& environment, bool reloads)
      : root_(root), environment_(environment), reloads_(reloads) {}

  void load(const Layer& layer);
  /// Sets the key at a dotted path. `value` is taken as it stands, or as YAML for a list.
  void set(std::string_view path, const std::string& value, const std::string& place);
  /// Checks the keys that nothing has set, and then returns an assignment for every setting.
  Assignments finish();

 private:
  void load_section(Section& section, const YamlNode& node);
  void note_given(const Section& section, const std::string& place);
  [[nodiscard]] bool stores(const Section::Entry& entry) const {
    return !reloads_ || !entry.path.starts_with("app.") || entry.setting->is_staged();
  }
  void assign(const Section::Entry& entry, const YamlNode& node, const std::string& place,
              const std::filesystem::path& folder);
  void keep_defaults(const Section& section);
  [[nodiscard]] const Section::Entry& entry_for(std::string_view key, Section& section,
                                                const std::string& place) const;

  Section& root_;
  const Environment& environment_;
  const bool reloads_;
  std::string file_name_;         ///< The latest layer's, for messages, or empty.
  std::filesystem::path folder_;  ///< The latest layer's, or empty.
  Assignments assignments_;
  std::size_t assignment_count_ = 0;
};

}  // namespace weft::config
