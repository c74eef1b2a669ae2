#pragma once

#include "weft/client.hpp"
#include "weft/scheduler/task_group.hpp"

namespace weft::server {

/// What the stacks of the two directions take.
inline constexpr std::size_t two_directions = 16 * 1024;

/// Each direction has a task, since either side may speak at any time. The download's end ends
/// both. `upload` returns false if the upstream has stopped taking it.
template <class Upload, class Download>
void relay_both_ways(Upload upload, Download download, Duration patience) {
  TaskGroup directions;
  directions.go({.name = "proxy upload", .priority = this_task::priority()}, [&] {
    if (upload()) return;
    sleep_for(patience);  // For the reply that says why.
    throw CallError(502, "the upstream stopped reading");
  });
  directions.go({.name = "proxy download", .priority = this_task::priority()}, [&] {
    download();
    directions.cancel();
  });
  directions.wait();
}

}  // namespace weft::server
