#include <functional>

#include "describing/describe.hpp"
#include "loading/printing.hpp"

namespace weft::config {
namespace {

void for_each_setting(Section& section, const std::function<void(const Section::Entry&)>& visit) {
  if (section.kind() != Section::Kind::keys)
    section.add_item(section.kind() == Section::Kind::list ? "N" : "NAME");
  for (const Section::Entry& entry : section.entries())
    entry.section ? for_each_setting(*entry.section, visit) : visit(entry);
}

std::string default_of(const Setting& setting, const char* before, const char* after) {
  if (setting.is_required()) return "required";
  return setting.is_optional() ? "optional" : before + printed_value(setting) + after;
}

}  // namespace

std::string settings_help(Section& root) {
  std::string help;
  for_each_setting(root, [&help](const Section::Entry& entry) {
    const Setting& setting = *entry.setting;
    help += "  " + entry.path + " (" + setting.expected() + "; " +
            default_of(setting, "default ", "") + ")\n      " + setting.help() + '\n';
  });
  return help;
}

std::string settings_reference(Section& root) {
  std::string page =
      "# Settings\n\n"
      "This is the output of `--reference`. A dot stands for nesting, `N` for an item of a list, "
      "from 0, and\n"
      "`NAME` for a name of your choice. A key without a mark under \"reloads\" needs a "
      "restart.\n\n"
      "| key | default | accepts | reloads | meaning |\n| --- | --- | --- | --- | --- |\n";
  for_each_setting(root, [&page](const Section::Entry& entry) {
    const Setting& setting = *entry.setting;
    page += "| `" + entry.path + "` | " + default_of(setting, "`", "`") + " | " +
            setting.expected() + " | " + (setting.is_reloadable() ? "yes" : "") + " | " +
            setting.help() + ". |\n";
  });
  return page;
}

}  // namespace weft::config
