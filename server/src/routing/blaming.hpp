#pragma once

#include <string>

#include "weft/config/command_line.hpp"

namespace weft::server {

/// Returns what `step` does, and puts what it throws down to the setting `key`.
template <class Step>
auto blaming(const std::string& key, Step step) {
  try {
    return step();
  } catch (const std::exception& error) {
    throw config::SettingError(key, error.what());
  }
}

}  // namespace weft::server
