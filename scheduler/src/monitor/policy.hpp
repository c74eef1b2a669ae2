// The monitor's decisions, as plain functions of what it has seen.
#pragma once

#include <cstdint>
#include <optional>

#include "core/processor_state.hpp"
#include "system/thread.hpp"

namespace weft::detail {

/// One look at a busy processor.
struct Sample {
  ProcessorState::Mode mode = ProcessorState::Mode::claimed;
  /// How long it has been seen in this very stretch of user code. Zero on the first look.
  Duration stuck_for{};
  /// Empty if it was not worth reading.
  std::optional<ThreadState> thread;
  /// If it is taking a standard lock that is seldom held for long: how long this attempt has
  /// lasted.
  std::optional<Duration> in_lock_for;
  Duration slice_age{};
  /// The CPU time that its thread has used since it was asked to yield. Empty if it was not asked.
  std::optional<Duration> cpu_since_asked;
  /// False while lazy hand-off would rather wait than start a thread.
  bool thread_to_spare = true;
};

struct SliceLimits {
  Duration slice;
  /// The CPU time in which a task has to reach a checkpoint once it is asked to.
  Duration grace;
  /// A shorter wait for a lock is contention, which another thread would only add to.
  Duration lock_patience;
};

enum class Verdict { leave, ask_to_yield, take_declared, take_undeclared, take_computing };

Verdict judge(const Sample& sample, const SliceLimits& limits) noexcept;

/// `backlog` holds from a take-back from a computing task until the queues have drained. The tasks
/// behind one such task are often more of the same, and would each take a whole slice.
SliceLimits slice_limits(Duration time_slice, bool backlog) noexcept;

/// To how many CPUs the threads that compute without a processor are confined, or 0 for all. Left
/// free, they would use up a cgroup's quota in a moment and have the whole process throttled.
unsigned cpus_for_overrunners(unsigned affinity, std::optional<double> quota) noexcept;

/// Whether to read from /proc if a processor's thread is asleep. That is dear enough to skip while
/// the processor gets through many tasks and nothing has blocked lately.
bool may_be_blocked(Duration stuck_for, std::uint64_t picks_since_last_look,
                    Duration since_blocked) noexcept;

/// The time between looks. `since_blocked` is since the last take-back from a blocked thread.
Duration tick_length(Duration since_blocked, Duration slice) noexcept;

/// The shortest time between looks.
inline constexpr Duration fast_tick = std::chrono::microseconds(20);

}  // namespace weft::detail
