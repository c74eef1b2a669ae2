// How keys are declared.
#pragma once

#include <functional>
#include <initializer_list>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "weft/config/reloadable.hpp"
#include "weft/config/setting.hpp"

namespace weft::config {

/// Declares the keys of one YAML map. Parsing, checking, --check and --help follow from this:
///
///     section.add("greeting", greeting, "What GET / replies");
///     Section& db = section.section("db");
///     db.add("url", url, "Where the database is").required();
///     db.add("timeout", timeout, "How long a query may take").range(1ms, 1min);
///
/// A variable's current value is its default, and it must outlive the section. A key is made of
/// letters, digits, `_` and `-`; a bad or repeated one throws std::invalid_argument.
class Section {
 public:
  enum class Kind : std::uint8_t {
    keys,  ///< Those that are declared.
    list,  ///< Items, whose keys are 0, 1 and so on.
    map,   ///< Items under keys of the user's choice.
  };
  /// Declares `key` in `section`, bound to a new item.
  using DeclareItem = std::function<void(Section& section, const std::string& key)>;

  /// A key and what it names: exactly one of `setting` and `section` is set.
  struct Entry {
    std::string key;
    std::string path;  ///< From the top of the file, such as `app.db.url`.
    std::unique_ptr<Setting> setting;
    std::unique_ptr<Section> section;
  };

  /// Binds a bool, an integer, a double, a std::string, a std::chrono duration, a ByteSize, an
  /// Address or a std::filesystem::path. A std::optional of a number, duration or size also
  /// accepts `auto`, which leaves it empty.
  template <class T>
  ScalarSetting<T>& add(std::string_view key, T& variable, std::string help) {
    static_assert(!std::is_enum_v<T>, "an enum setting needs its choices as a fourth argument");
    return adopt(key, std::make_unique<ScalarSetting<T>>(variable, std::move(help)));
  }

  /// Binds an enum: `add("mode", mode, "help", {{"fast", Mode::fast}, {"safe", Mode::safe}})`.
  template <class Enum>
    requires std::is_enum_v<Enum>
  ScalarSetting<Enum>& add(std::string_view key, Enum& variable, std::string help,
                           std::initializer_list<std::pair<std::string_view, Enum>> choices) {
    detail::Codec<Enum> codec;
    for (const auto& [name, value] : choices) {
      codec.names.emplace_back(name);
      codec.values.push_back(value);
    }
    return adopt(
        key, std::make_unique<ScalarSetting<Enum>>(variable, std::move(help), std::move(codec)));
  }

  /// Binds a list of strings.
  ListSetting& add(std::string_view key, std::vector<std::string>& variable, std::string help);

  /// Binds any of those so that a reload changes it. A plain variable is set only at start-up.
  template <class T>
  auto& add(std::string_view key, Reloadable<T>& variable, std::string help) {
    return stage(variable, [&](T& staged) -> auto& { return add(key, staged, std::move(help)); });
  }
  template <class Enum>
  auto& add(std::string_view key, Reloadable<Enum>& variable, std::string help,
            std::initializer_list<std::pair<std::string_view, Enum>> choices) {
    return stage(variable,
                 [&](Enum& staged) -> auto& { return add(key, staged, std::move(help), choices); });
  }

  /// The section nested under `key`, which the first call creates.
  Section& section(std::string_view key);

  // For Weft's own keys.

  /// Its keys have no defaults unless the section is given, which sets `given`.
  Section& optional(bool& given);
  /// For the keys that are declared in it from now on.
  Section& reloadable();
  void of_items(Kind kind, DeclareItem declare);
  const Entry& add_item(const std::string& key);
  [[nodiscard]] Kind kind() const { return kind_; }
  void mark_given() const;
  [[nodiscard]] bool is_left_out() const { return given_ && !*given_; }

  /// The dotted keys that lead here; empty at the top of the file.
  [[nodiscard]] const std::string& path() const { return path_; }
  /// In the order of declaration. Another declaration invalidates references to entries.
  [[nodiscard]] const std::vector<Entry>& entries() const { return entries_; }
  /// The entry for `key` in any letter case, or null.
  [[nodiscard]] const Entry* find(std::string_view key) const;

 private:
  Entry& new_entry(std::string_view key);

  template <class Concrete>
  Concrete& adopt(std::string_view key, std::unique_ptr<Concrete> setting) {
    Concrete& adopted = *setting;
    if (reloadable_) adopted.reloadable();
    new_entry(key).setting = std::move(setting);
    return adopted;
  }

  template <class T, class Bind>
  static auto& stage(Reloadable<T>& variable, Bind bind) {
    const auto staged = std::make_shared<T>(variable.default_value());
    auto& setting = bind(*staged);
    setting.stage([&variable, staged] { variable.set(*staged); });
    return setting;
  }

  std::string path_;
  Kind kind_ = Kind::keys;
  DeclareItem declare_item_;
  bool* given_ = nullptr;
  bool reloadable_ = false;
  std::vector<Entry> entries_;
  std::map<std::string, std::size_t> items_;  // Positions in a list or map, by lower-case key.
};

}  // namespace weft::config
