#include "yaml/tree_builder.hpp"

#include <yaml-cpp/exceptions.h>

#include <utility>

#include "text/files.hpp"
#include "text/strings.hpp"

namespace weft::config {
namespace {

int line_of(const YAML::Mark& mark) { return mark.line + 1; }

[[noreturn]] void refuse(int line, const std::string& problem) {
  YAML::Mark mark;
  mark.line = line - 1;
  throw YAML::ParserException(mark, problem);
}

// A tag such as !include or !!binary asks for a meaning that the value would silently not get.
void check_tag(const YAML::Mark& mark, const std::string& tag) {
  if (tag.empty() || tag == "?" || tag == "!") return;
  for (const char* type : {"str", "int", "float", "bool", "seq", "map"}) {
    if (tag == std::string("tag:yaml.org,2002:") + type) return;
  }
  refuse(line_of(mark), "YAML tags are not supported; put text that starts with ! in quotes");
}

}  // namespace

void TreeBuilder::OnDocumentStart(const YAML::Mark& mark) {
  if (std::exchange(has_document_, true)) {
    refuse(line_of(mark), "a second YAML document starts here; expected only one");
  }
}

void TreeBuilder::OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) {
  YamlNode node{.line = line_of(mark)};
  count(node, unfinished_.size(), node.line);
  attach(std::move(node), anchor);
}

void TreeBuilder::OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) {
  const auto target = anchored_.find(anchor);
  if (target == anchored_.end()) refuse(line_of(mark), "this alias stands inside its own anchor");
  count(target->second, unfinished_.size(), line_of(mark));
  YamlNode copy = target->second;
  copy.line = line_of(mark);
  attach(std::move(copy), YAML::NullAnchor);
}

void TreeBuilder::OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                           const std::string& value) {
  check_tag(mark, tag);
  // The input is valid, but yaml-cpp turns these two escapes into a single byte.
  if (!is_utf8(value)) refuse(line_of(mark), R"(write the escapes \_ and \N as \xA0 and \x85)");
  YamlNode node{.kind = YamlNode::Kind::scalar, .text = value, .line = line_of(mark)};
  count(node, unfinished_.size(), node.line);
  attach(std::move(node), anchor);
}

void TreeBuilder::OnSequenceStart(const YAML::Mark& mark, const std::string& tag,
                                  YAML::anchor_t anchor, YAML::EmitterStyle::value /*style*/) {
  check_tag(mark, tag);
  open({.kind = YamlNode::Kind::list, .line = line_of(mark)}, anchor);
}

void TreeBuilder::OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                             YAML::EmitterStyle::value /*style*/) {
  check_tag(mark, tag);
  open({.kind = YamlNode::Kind::map, .line = line_of(mark)}, anchor);
}

void TreeBuilder::open(YamlNode node, YAML::anchor_t anchor) {
  count(node, unfinished_.size(), node.line);
  unfinished_.push_back({.node = std::move(node), .anchor = anchor});
}

void TreeBuilder::close() {
  Collection finished = std::move(unfinished_.back());
  unfinished_.pop_back();
  // A map's own keys win over merged ones, and an earlier merged map over a later one.
  for (YamlNode& merged : finished.merged_maps) {
    if (merged.kind != YamlNode::Kind::map) refuse(merged.line, "<< takes a map or a list of maps");
    for (YamlNode& member : merged.children) {
      if (finished.key_lines.emplace(lower_case(member.key), member.line).second) {
        finished.node.children.push_back(std::move(member));
      }
    }
  }
  attach(std::move(finished.node), finished.anchor);
}

void TreeBuilder::count(const YamlNode& node, std::size_t depth, int line) {
  if (depth > max_depth) {
    refuse(line, "this is nested deeper than the limit of " + std::to_string(max_depth));
  }
  if (++nodes_ > max_nodes) {
    refuse(line, "with aliases expanded, there are more nodes than the limit of " +
                     std::to_string(max_nodes));
  }
  text_bytes_ += node.key.size() + node.text.size();
  if (text_bytes_ > max_text_bytes) {
    refuse(line, "with aliases expanded, there is more text than the limit of 2MiB");
  }
  for (const YamlNode& child : node.children) count(child, depth + 1, line);
}

void TreeBuilder::attach(YamlNode node, YAML::anchor_t anchor) {
  if (anchor != YAML::NullAnchor) anchored_[anchor] = node;
  if (unfinished_.empty()) {
    root_ = std::move(node);
    return;
  }
  Collection& parent = unfinished_.back();
  if (parent.node.kind == YamlNode::Kind::list) {
    parent.node.children.push_back(std::move(node));
  } else if (parent.key) {
    add_value(parent, std::move(node));
  } else {
    add_key(parent, std::move(node));
  }
}

void TreeBuilder::add_key(Collection& map, YamlNode key) {
  if (key.kind != YamlNode::Kind::scalar) refuse(key.line, "expected a name as the key");
  const auto [first, is_new] = map.key_lines.emplace(lower_case(key.text), key.line);
  if (!is_new) {
    refuse(key.line, "repeated key " + in_quotes(key.text) + "; it first appears on line " +
                         std::to_string(first->second));
  }
  map.key = std::move(key);
}

void TreeBuilder::add_value(Collection& map, YamlNode value) {
  value.key = std::move(map.key->text);
  value.line = map.key->line;
  map.key.reset();
  if (value.key != "<<") {
    map.node.children.push_back(std::move(value));
  } else if (value.kind == YamlNode::Kind::list) {
    map.merged_maps = std::move(value.children);
  } else {
    map.merged_maps.push_back(std::move(value));
  }
}

}  // namespace weft::config
