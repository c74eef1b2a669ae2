#pragma once

#include <atomic>
#include <thread>
#include <vector>

#include "core/processor.hpp"
#include "monitor/adaptation.hpp"
#include "monitor/block_reporter.hpp"
#include "monitor/policy.hpp"
#include "system/cgroup.hpp"
#include "system/futex.hpp"

namespace weft::detail {

/// Go's sysmon: a thread without a processor that looks after the others. It takes processors back
/// from tasks that block or compute, polls for those that are too busy to, samples the queues and
/// returns memory. It runs no user code, and parks while the scheduler is idle.
class Monitor {
 public:
  explicit Monitor(Runtime& runtime) noexcept : runtime_(runtime) {}

  void start();
  void stop() noexcept;

  /// Call it after making a processor busy; the monitor parks and then looks for one.
  void unpark() noexcept {
    if (parked_.load() && parked_.exchange(false)) signal_.raise();
  }
  /// Asks for a look right away, since a task has said that it is going to block.
  void hurry() noexcept {
    if (may_hurry_.load() && may_hurry_.exchange(false)) signal_.raise();
  }

  /// The name of the task that lost its processor by blocking a moment ago, if one did.
  [[nodiscard]] const char* blocker() const noexcept { return blocker_.load(); }
  [[nodiscard]] bool io_first() const noexcept { return io_first_.load(); }
  [[nodiscard]] bool memory_pressure() const noexcept { return memory_pressure_.load(); }
  [[nodiscard]] Duration low_priority_patience() const noexcept {
    return PriorityTurns::usual_low_patience * (memory_pressure() ? 10 : 1);
  }
  void fill(SchedulerStats& stats) const noexcept;

 private:
  /// What the monitor remembers of a processor between looks.
  struct Watch {
    ProcessorState::Ticket ticket = 0;
    TimePoint ticket_seen{};
    std::uint64_t picks = 0;
    std::uint64_t slice = 0;
    TimePoint slice_started{};
    std::optional<Duration> cpu_when_asked;
  };

  /// What it has gathered for the next `Load`.
  struct Window {
    TimePoint start{};
    Duration busy_before{};
    Duration in_expired_slices{};
  };

  /// For returning memory between two looks.
  static constexpr Duration trim_budget = std::chrono::microseconds(200);

  void run() noexcept;
  bool park() noexcept;
  TimePoint look(TimePoint now) noexcept;
  TimePoint look_at(Processor& processor, const SliceLimits& limits, TimePoint now) noexcept;
  void take(Processor& processor, Worker& holder, Verdict verdict, TimePoint now) noexcept;
  void stand_in_for(Processor& processor, TimePoint now) noexcept;
  void sample(TimePoint now) noexcept;
  bool do_chores(TimePoint now) noexcept;
  void follow_load(TimePoint now) noexcept;
  void adopt(const Adaptation& next) noexcept;
  [[nodiscard]] Adaptation adaptation() const noexcept {
    return {io_first_, slice_factor_, memory_pressure_};
  }
  [[nodiscard]] Duration time_slice() const noexcept;

  Runtime& runtime_;
  std::thread thread_;
  Signal signal_;
  std::atomic<bool> stopping_{false};
  std::atomic<bool> parked_{false};
  std::atomic<bool> may_hurry_{false};

  // Written by the monitor's thread when they change, and read by workers.
  alignas(64) std::atomic<bool> io_first_{false};
  std::atomic<bool> memory_pressure_{false};
  std::atomic<unsigned> slice_factor_{1};
  std::atomic<const char*> blocker_{nullptr};

  // Written by the monitor's thread, on a line that workers do not read.
  alignas(64) std::atomic<double> runnable_task_seconds_{0};
  std::atomic<Duration> stalled_for_{};

  // For that thread alone.
  std::vector<Watch> watches_;
  BlockReporter block_reporter_;
  const Cgroups memory_cgroups_{"memory"};
  std::optional<double> cpu_quota_;
  Window window_;
  bool watches_memory_ = false;
  TimePoint last_look_{};
  TimePoint last_blocked_{};
  TimePoint last_progress_{};
  TimePoint next_chores_{};
  std::uint64_t last_picks_ = 0;
  bool computing_backlog_ = false;
  bool trimming_ = false;
};

}  // namespace weft::detail
