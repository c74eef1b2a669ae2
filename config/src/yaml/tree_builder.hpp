#pragma once

#include <yaml-cpp/eventhandler.h>

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "yaml/node.hpp"

namespace weft::config {

/// Builds a YamlNode from the parser's events. YAML::Load would accept repeated keys, ignore `<<`
/// and unknown tags, and bound neither aliases nor nesting; this throws YAML::ParserException
/// instead.
class TreeBuilder final : public YAML::EventHandler {
 public:
  static constexpr std::size_t max_depth = 32;
  static constexpr std::size_t max_nodes = 100'000;
  static constexpr std::size_t max_text_bytes = std::size_t{2} << 20U;

  YamlNode take_root() { return std::move(root_); }

  void OnDocumentStart(const YAML::Mark& mark) override;
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override;
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override;
  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override;
  void OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value style) override;
  void OnSequenceEnd() override { close(); }
  void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value style) override;
  void OnMapEnd() override { close(); }

 private:
  /// A list or map whose end has not come yet.
  struct Collection {
    YamlNode node;
    YAML::anchor_t anchor = YAML::NullAnchor;
    std::optional<YamlNode> key;           ///< Waits for its value.
    std::map<std::string, int> key_lines;  ///< By the key in lower case.
    std::vector<YamlNode> merged_maps;     ///< The value of `<<`.
  };

  void open(YamlNode node, YAML::anchor_t anchor);
  void close();
  /// Counts `node` and all below it against the limits.
  void count(const YamlNode& node, std::size_t depth, int line);
  /// Hands a complete node to the collection that it stands in.
  void attach(YamlNode node, YAML::anchor_t anchor);
  static void add_key(Collection& map, YamlNode key);
  static void add_value(Collection& map, YamlNode value);

  YamlNode root_;
  std::vector<Collection> unfinished_;
  std::map<YAML::anchor_t, YamlNode> anchored_;
  bool has_document_ = false;
  std::size_t nodes_ = 0;
  std::size_t text_bytes_ = 0;
};

}  // namespace weft::config
