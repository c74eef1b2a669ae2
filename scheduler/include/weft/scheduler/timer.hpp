// Times to wait for that other tasks can move. `sleep_for` serves when none has to.
#pragma once

#include <stdexcept>

#include "weft/scheduler/detail/select_case.hpp"

namespace weft {
namespace detail {
class TimerCase;
}

/// Each expiry ends one `wait` or one `select`. Any task or thread may call any method.
class Timer {
 public:
  /// Stopped.
  Timer() = default;
  template <class Rep, class Period>
  explicit Timer(std::chrono::duration<Rep, Period> delay) : due_(after(delay)) {}
  Timer(const Timer&) = delete;
  Timer& operator=(const Timer&) = delete;

  /// Waits for the expiry, however often that is moved meanwhile. Throws `Cancelled`.
  void wait();

  /// Both drop an expiry that no wait has taken yet.
  template <class Rep, class Period>
  void reset(std::chrono::duration<Rep, Period> delay) noexcept {
    move_to(after(delay));
  }
  void stop() noexcept { move_to(never); }

 protected:
  Timer(TimePoint first, Duration period) noexcept : due_(first), period_(period) {}

 private:
  friend class detail::TimerCase;

  void move_to(TimePoint due) noexcept;

  detail::SpinLock lock_;  // Guards the rest.
  detail::WaitQueue waiters_;
  TimePoint due_ = never;
  Duration period_{};
};

/// A timer that expires again and again, without drift. Ticks that nobody waited for count as one.
/// `reset` moves the next tick and keeps the period.
class Ticker : public Timer {
 public:
  explicit Ticker(Duration period) : Timer(after(period), period) {
    if (period <= Duration::zero())
      throw std::invalid_argument("a ticker's period must be positive");
  }
};

namespace detail {

class TimerCase : public SelectCase {
 public:
  explicit TimerCase(Timer& timer) noexcept
      : SelectCase(&timer.lock_, &timer.waiters_), timer_(timer) {}

  bool attempt(Wakeups& wakeups) override;
  [[nodiscard]] TimePoint due() const noexcept override { return timer_.due_; }

 private:
  Timer& timer_;
};

}  // namespace detail
}  // namespace weft
