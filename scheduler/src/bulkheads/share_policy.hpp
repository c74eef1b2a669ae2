// How much a bulkhead may take, as plain functions of its figures.
#pragma once

#include <cstddef>
#include <cstdint>

#include "weft/scheduler/time.hpp"

namespace weft::detail {

/// Who asks for a thread. Each may go a little further than the one before, so that what is held
/// back first is what the blocked tasks are least likely to be waiting for.
enum class Claimant : std::uint8_t {
  new_request,
  started,          ///< A request that is under way.
  returning,        ///< It has had a thread, and may have got a pooled connection with it.
  child,            ///< Its parent may be blocked until it is done.
  returning_child,  ///< Both.
  critical,         ///< A pinned task's descendant, or a holder of one of Weft's locks.
  on_trial,         ///< None of its bulkhead's threads has come back for a while.
};

struct ThreadShare {
  int held = 0;  ///< By this bulkhead.
  int free = 0;  ///< Of `pool`. Undeclared blocking can make it negative.
  int pool = 0;  ///< `max_threads`, less one for each processor.
  bool is_internal = false;
};

/// A bulkhead takes another thread only while it holds fewer than nine times the number still free.
/// The last thirty-second of the pool is a reserve, for the last two claimants and for each
/// bulkhead's first few threads.
bool may_take_thread(Claimant claimant, ThreadShare share) noexcept;

/// The same for a task that will not necessarily keep the thread that it runs on.
bool may_run(Claimant claimant, ThreadShare share, unsigned procs) noexcept;

/// A shortage begins when only the reserve is left, and ends when twice as much is. A pool that is
/// too small for a reserve has none.
bool is_shortage(int free, int pool, bool was_shortage) noexcept;

/// For how long none of a bulkhead's threads must have come back before a task is tried on the
/// reserve. It doubles with every second one that blocked too, so a long stall does not use the
/// reserve up.
Duration pause_before_trial(unsigned blocked_on_reserve) noexcept;

enum class Weight : std::uint8_t {
  light,    ///< Its requests run as they come.
  brief,    ///< They take turns, so that the run queue stays short.
  lasting,  ///< They overrun their slice, and take turns with those of all such bulkheads.
};

/// `cost` is the CPU time of a request's longest run between two waits.
Weight weigh(Duration cost, Duration slice) noexcept;

struct CpuShare {
  Duration cost{};
  unsigned turns = 0;          ///< Those that this bulkhead has now.
  unsigned lasting_turns = 0;  ///< Of all bulkheads.
  unsigned procs = 0;
  Duration slice{};
};

bool may_take_turn(const CpuShare& share) noexcept;

/// The wait of a request that joins `queued` others, while `turns` are taken, each lasts
/// `turn_length`, and the latest began `latest_turn_age` ago.
Duration expected_wait(std::size_t queued, unsigned turns, Duration turn_length,
                       Duration latest_turn_age) noexcept;

/// Moves `average` toward `sample` by one part in `weight`. It at most triples, so that one outlier
/// does not have a route's other requests refused.
Duration blend(Duration average, Duration sample, int weight) noexcept;

}  // namespace weft::detail
