#pragma once

#include <functional>
#include <list>
#include <string>
#include <utility>

#include "weft/server/app.hpp"

namespace weft::server {

/// What a program has told its App, apart from the routes. Lists, since a hook may add hooks.
struct Plan {
  using Work = std::function<void()>;

  AppOptions options;
  std::list<std::function<void(config::Section&)>> declarations;
  std::list<Work> on_start;
  std::list<std::pair<TaskName, Work>> background;
  std::list<Work> on_stop;  // Last added first.
  std::list<std::pair<std::string, std::function<bool()>>> ready_checks;
  Registry metrics;
};

}  // namespace weft::server
