#include "loading/printing.hpp"

#include <yaml-cpp/emitter.h>

#include <algorithm>

namespace weft::config {
namespace {

bool has_settings(const Section::Entry& entry) {
  return entry.setting || std::ranges::any_of(entry.section->entries(), has_settings);
}

// Free text is always quoted, so that no YAML reader takes "no" or "010" for another type.
void emit_value(YAML::Emitter& out, Setting::Shape shape, const Assignment& value) {
  if (shape == Setting::Shape::list) out << YAML::Flow << YAML::BeginSeq;
  for (const std::string& item : value.shown) {
    if (shape != Setting::Shape::word || value.has_references) out << YAML::DoubleQuoted;
    out << item;
  }
  if (shape == Setting::Shape::list) out << YAML::EndSeq;
}

void emit_section(YAML::Emitter& out, const Section& section, const Assignments& assignments) {
  out << YAML::BeginMap;
  for (const Section::Entry& entry : section.entries()) {
    if (!has_settings(entry)) continue;
    out << YAML::Key << entry.key << YAML::Value;
    if (entry.section) {
      emit_section(out, *entry.section, assignments);
    } else {
      emit_value(out, entry.setting->shape(), assignments.at(entry.path));
    }
  }
  out << YAML::EndMap;
}

std::string default_of(const Setting& setting) {
  if (setting.is_required()) return "required";
  YAML::Emitter out;
  emit_value(out, setting.shape(), {.shown = setting.items()});
  return std::string("default ") + out.c_str();
}

}  // namespace

std::string canonical_yaml(const Section& root, const Assignments& assignments) {
  YAML::Emitter out;
  emit_section(out, root, assignments);
  return std::string(out.c_str()) + '\n';
}

std::string settings_help(const Section& section) {
  std::string help;
  for (const Section::Entry& entry : section.entries()) {
    if (entry.section) {
      help += settings_help(*entry.section);
    } else {
      help += "  " + entry.path + " (" + entry.setting->expected() + "; " +
              default_of(*entry.setting) + ")\n      " + entry.setting->help() + '\n';
    }
  }
  return help;
}

}  // namespace weft::config
