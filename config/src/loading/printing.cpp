#include "loading/printing.hpp"

#include <yaml-cpp/emitter.h>

#include <algorithm>

namespace weft::config {
namespace {

bool has_values(const Section::Entry& entry, const Assignments& assignments) {
  if (entry.setting) return assignments.contains(entry.path);
  if (entry.section->is_left_out()) return false;
  return std::ranges::any_of(entry.section->entries(), [&](const Section::Entry& inner) {
    return has_values(inner, assignments);
  });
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
  const bool is_list = section.kind() == Section::Kind::list;
  out << (is_list ? YAML::BeginSeq : YAML::BeginMap);
  for (const Section::Entry& entry : section.entries()) {
    if (!has_values(entry, assignments)) continue;
    if (!is_list) out << YAML::Key << entry.key << YAML::Value;
    if (entry.section) {
      emit_section(out, *entry.section, assignments);
    } else {
      emit_value(out, entry.setting->shape(), assignments.at(entry.path));
    }
  }
  out << (is_list ? YAML::EndSeq : YAML::EndMap);
}

}  // namespace

std::string canonical_yaml(const Section& root, const Assignments& assignments) {
  YAML::Emitter out;
  emit_section(out, root, assignments);
  return std::string(out.c_str()) + '\n';
}

std::string printed_value(const Setting& setting) {
  YAML::Emitter out;
  emit_value(out, setting.shape(), {.shown = setting.items()});
  return out.c_str();
}

std::string without_secrets(std::string message, const Assignments& assignments) {
  for (const auto& [key, assignment] : assignments) {
    for (std::size_t item = 0; assignment.has_references && item < assignment.value.size();
         ++item) {
      const std::string& secret = assignment.value[item];
      const std::size_t start = secret.size() < 6
                                    ? std::string::npos
                                    : message.find(secret);  // Or any word might be one.
      if (start != std::string::npos) message.replace(start, secret.size(), assignment.shown[item]);
    }
  }
  return message;
}

}  // namespace weft::config
