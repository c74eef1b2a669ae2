#include "yaml/parse.hpp"

#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <sstream>

#include "text/fault.hpp"
#include "text/files.hpp"
#include "text/strings.hpp"
#include "yaml/tree_builder.hpp"

namespace weft::config {
namespace {

/// Names the usual causes of a syntax error, which the parser's own words do not.
std::string advice_for(const std::string& problem, const std::string& text, int number) {
  std::istringstream lines(text);
  std::string line;
  const auto has = [&](const char* part) { return line.find(part) != std::string::npos; };
  for (int i = 1; i <= number && std::getline(lines, line); ++i) {
    // The parser stumbles over this only on a later line.
    if (has(":\u00A0") || line.starts_with("\u00A0")) {
      return "; replace the no-break space on line " + std::to_string(i) + " with a plain one";
    }
  }
  if (line.starts_with("```")) return "; remove the Markdown fence";
  if (line.find('\t') < line.find_first_not_of(" \t")) return "; indent with spaces, not tabs";
  if (has(" [") && has("]:")) return "; put an IPv6 address in quotes";
  if (line.find_first_of("[{") < line.find("${") && has("${")) {
    return "; inside {} or [], put a reference in quotes";
  }
  if (has(" *:")) return "; leave the host out to listen on all interfaces, as in :8080";
  if (has("*.") || has("[*")) return "; put a value that starts with * in quotes";
  if (has("{uri}") || has("{host}")) return "; put a value with {uri} or {host} in quotes";
  if (problem == YAML::ErrorMsg::MAP_VALUE || problem == YAML::ErrorMsg::END_OF_MAP) {
    return "; check the indentation, and put a value that holds \": \" in quotes";
  }
  return {};
}

}  // namespace

YamlNode parse_yaml(std::string_view bytes, const std::string& file) {
  const std::string text = decode_text(bytes, file);
  // yaml-cpp overlooks an unclosed quote if only white space follows the last line break.
  const std::size_t last_line = text.rfind('\n') + 1;
  const bool ends_blank = trimmed(std::string_view(text).substr(last_line)).empty();
  std::istringstream stream(ends_blank ? text.substr(0, last_line) + '#' : text);

  TreeBuilder builder;
  try {
    YAML::Parser parser(stream);
    while (parser.HandleNextDocument(builder)) {
    }
  } catch (const YAML::Exception& error) {
    const int line = std::max(error.mark.line, 0) + 1;
    if (error.msg == YAML::ErrorMsg::EOF_IN_SCALAR) {
      throw Fault(place_in(file, line), "the text ends inside quotes; close the open one above");
    }
    throw Fault(place_in(file, line), printable(error.msg) + advice_for(error.msg, text, line));
  }
  return builder.take_root();
}

}  // namespace weft::config
