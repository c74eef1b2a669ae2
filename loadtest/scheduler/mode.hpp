// The mode of thread-locals that a program is measured in. It is always named, since `automatic`
// depends on which libraries happen to be loaded.
#pragma once

#include <optional>
#include <string_view>
#include <weft/scheduler.hpp>

inline std::optional<weft::ThreadLocals> parse_mode(std::string_view name) {
  if (name == "own") return weft::ThreadLocals::own;
  if (name == "shared") return weft::ThreadLocals::shared;
  return std::nullopt;
}
