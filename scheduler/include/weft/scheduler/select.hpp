// Waits for whichever of several things happens first:
//
//     weft::select(weft::on_receive(jobs, [](std::optional<Job> job) { ... }),
//                  weft::on_send(results, std::move(result), [] { ... }),
//                  weft::on_timeout(1s, [] { ... }));
#pragma once

#include <array>
#include <optional>
#include <type_traits>
#include <utility>

#include "weft/scheduler/channel.hpp"
#include "weft/scheduler/timer.hpp"

namespace weft {
namespace detail {

template <class T>
class ReceiveCase : public SelectCase {
 public:
  explicit ReceiveCase(Channel<T>& channel) noexcept
      : SelectCase(&channel.lock_, &channel.receivers_), channel_(channel) {
    waiter.value = &value_;
  }

  bool attempt(Wakeups& wakeups) override { return channel_.receive_now(value_, wakeups); }
  std::optional<T> take() { return std::move(value_); }

 private:
  Channel<T>& channel_;
  std::optional<T> value_;
};

template <class T>
class SendCase : public SelectCase {
 public:
  template <class Value>
  SendCase(Channel<T>& channel, Value&& value)
      : SelectCase(&channel.lock_, &channel.senders_), channel_(channel) {
    if constexpr (std::is_same_v<Value, T>) {
      waiter.value = std::addressof(value);
    } else {
      waiter.value = std::addressof(copy_.emplace(std::forward<Value>(value)));
    }
  }

  bool attempt(Wakeups& wakeups) override {
    return channel_.send_now(*static_cast<T*>(waiter.value), wakeups);
  }

 private:
  Channel<T>& channel_;
  std::optional<T> copy_;
};

class TimeoutCase : public SelectCase {
 public:
  explicit TimeoutCase(TimePoint when) noexcept : SelectCase(nullptr, nullptr), when_(when) {}

  bool attempt(Wakeups& /*wakeups*/) override { return Clock::now() >= when_; }
  [[nodiscard]] TimePoint due() const noexcept override { return when_; }

 private:
  TimePoint when_;
};

/// A case, and what to do once it has been chosen.
template <class Case, class Action>
class [[nodiscard]] Branch final : public Case {
 public:
  template <class... Arguments>
  explicit Branch(Action action, Arguments&&... arguments)
      : Case(std::forward<Arguments>(arguments)...), action_(std::move(action)) {}

  auto act() {
    if constexpr (requires { this->take(); }) {
      return action_(this->take());
    } else {
      if (this->waiter.result == ChannelWaiter::Result::refused) throw ChannelClosed();
      return action_();
    }
  }

 private:
  Action action_;
};

template <class Result, class First, class... Others>
Result act_on(const SelectCase& chosen, First& first, Others&... others) {
  if constexpr (sizeof...(Others) > 0) {
    if (&chosen != &first) return act_on<Result>(chosen, others...);
  }
  return first.act();
}

}  // namespace detail

/// `action` takes a `std::optional<T>`, which is empty if the channel is closed and drained.
template <class T, class Action>
auto on_receive(Channel<T>& channel, Action action) {
  return detail::Branch<detail::ReceiveCase<T>, Action>(std::move(action), channel);
}

/// An rvalue is moved from only if this case is chosen. A closed channel throws `ChannelClosed`.
template <class T, class Value, class Action>
auto on_send(Channel<T>& channel, Value&& value, Action action) {
  return detail::Branch<detail::SendCase<T>, Action>(std::move(action), channel,
                                                     std::forward<Value>(value));
}

/// For a `Timer` or a `Ticker`.
template <class Action>
auto on_expiry(Timer& timer, Action action) {
  return detail::Branch<detail::TimerCase, Action>(std::move(action), timer);
}

/// It is chosen only if no other case can be, so a limit of zero makes a `select` that never waits.
template <class Rep, class Period, class Action>
auto on_timeout(std::chrono::duration<Rep, Period> limit, Action action) {
  return detail::Branch<detail::TimeoutCase, Action>(std::move(action), after(limit));
}

/// Carries out exactly one case, calls its action, and returns what that returns. Of several that
/// are ready it picks one at random. Throws `Cancelled`, and then has carried out none.
///
/// Write the cases inside the call, and keep their channels and timers alive until it returns.
template <class... Cases>
  requires(sizeof...(Cases) > 0 && (std::is_base_of_v<detail::SelectCase, Cases> && ...))
auto select(Cases&&... cases) {
  std::array<detail::SelectCase*, sizeof...(Cases)> all{&cases...};
  return detail::act_on<std::common_type_t<decltype(cases.act())...>>(
      detail::wait_for_one(all, "select"), cases...);
}

}  // namespace weft
