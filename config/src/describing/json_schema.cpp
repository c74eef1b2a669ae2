#include <boost/json/serialize.hpp>

#include "describing/describe.hpp"

namespace weft::config {
namespace {

namespace json = boost::json;

json::object schema_of(const Setting& setting) {
  json::object schema{{"description", setting.help() + ". It takes " + setting.expected() + '.'}};
  const json::object text{{"type", json::array{"string", "number", "boolean"}}};
  if (setting.shape() == Setting::Shape::list) {
    schema.insert({{"type", json::array{"array", "null"}}, {"items", text}});
    return schema;
  }
  if (!setting.is_required() && !setting.is_optional())
    schema["examples"] = json::array{json::value(setting.items().front())};
  if (setting.shape() == Setting::Shape::text) {
    schema.insert(text.begin(), text.end());
    return schema;
  }
  const detail::Syntax syntax = setting.syntax();
  json::array forms{json::object{{"$ref", "#/definitions/reference"}}};
  if (!syntax.json_type.empty()) {
    json::object typed{{"type", syntax.json_type}};
    if (syntax.range)
      typed.insert({{"minimum", syntax.range->first}, {"maximum", syntax.range->second}});
    forms.push_back(std::move(typed));
  }
  if (!syntax.words.empty())
    forms.push_back(json::object{{"enum", json::array(syntax.words.begin(), syntax.words.end())}});
  if (!syntax.pattern.empty())
    forms.push_back(json::object{{"type", "string"}, {"pattern", "^(" + syntax.pattern + ")$"}});
  schema["anyOf"] = std::move(forms);
  return schema;
}

json::object schema_of(Section& section) {
  const auto of_entry = [](const Section::Entry& entry) {
    return entry.section ? schema_of(*entry.section) : schema_of(*entry.setting);
  };
  const bool is_list = section.kind() == Section::Kind::list;
  json::object schema{{"type", json::array{is_list ? "array" : "object", "null"}}};
  if (section.kind() != Section::Kind::keys) {
    schema[is_list ? "items" : "additionalProperties"] = of_entry(section.add_item("0"));
    return schema;
  }
  json::object properties;
  json::array required;
  for (const Section::Entry& entry : section.entries()) {
    properties[entry.key] = of_entry(entry);
    if (entry.setting && entry.setting->is_required()) required.emplace_back(entry.key);
  }
  schema.insert({{"properties", properties}, {"additionalProperties", false}});
  if (!required.empty()) schema["required"] = std::move(required);
  return schema;
}

}  // namespace

std::string json_schema(Section& root) {
  json::object schema = schema_of(root);
  schema["$schema"] = "http://json-schema.org/draft-07/schema#";
  schema["definitions"] = {{"reference", {{"type", "string"}, {"pattern", R"(\$\{(env|file):)"}}}};
  return json::serialize(schema) + '\n';
}

}  // namespace weft::config
