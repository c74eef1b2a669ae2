#pragma once

#include <array>
#include <optional>

#include "weft/scheduler/task.hpp"

namespace weft::detail {

/// Decides which priority a processor serves next. The highest one that waits goes first, but one
/// that has been passed over for its patience gets a short turn that nothing cuts off.
class PriorityTurns {
 public:
  /// Whether tasks wait at each priority, highest first.
  using Waiting = std::array<bool, 3>;

  static constexpr Duration turn = std::chrono::milliseconds(1);
  static constexpr Duration normal_patience = std::chrono::milliseconds(4);
  static constexpr Duration usual_low_patience = std::chrono::milliseconds(10);

  std::optional<Priority> choose(Waiting waiting, TimePoint now, Duration low_patience) noexcept {
    if (has_turn(turn_of_, now) && waiting[index(turn_of_)]) return turn_of_;
    turn_ends_ = {};

    std::optional<Priority> chosen;
    for (const Priority priority : {Priority::high, Priority::normal, Priority::low}) {
      TimePoint& since = passed_over_since_[index(priority)];
      if (!waiting[index(priority)]) {
        since = never;
      } else if (!chosen) {
        chosen = priority;
      } else if (since == never) {
        since = now;
      } else if (now - since >= (priority == Priority::low ? low_patience : normal_patience)) {
        chosen = turn_of_ = priority;
        turn_ends_ = now + turn;
      }
    }
    if (chosen) served(*chosen);
    return chosen;
  }

  void served(Priority priority) noexcept { passed_over_since_[index(priority)] = never; }

  /// When the turn of `priority` ends. In the past if it has none.
  [[nodiscard]] TimePoint turn_ends(Priority priority) const noexcept {
    return priority == turn_of_ ? turn_ends_ : TimePoint{};
  }

 private:
  static std::size_t index(Priority priority) noexcept {
    return static_cast<std::size_t>(priority);
  }

  [[nodiscard]] bool has_turn(Priority priority, TimePoint now) const noexcept {
    return now < turn_ends(priority);
  }

  std::array<TimePoint, 3> passed_over_since_{never, never, never};
  Priority turn_of_ = Priority::low;
  TimePoint turn_ends_{};
};

}  // namespace weft::detail
