// Calls any asynchronous Asio operation as blocking code:
//
//     boost::asio::steady_timer timer(weft::io_context(), 1s);
//     timer.async_wait(weft::use_task);
#pragma once

#include <atomic>
#include <boost/asio/async_result.hpp>
#include <boost/asio/cancellation_signal.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <boost/system/system_error.hpp>
#include <exception>
#include <memory>
#include <optional>
#include <tuple>
#include <utility>

#include "weft/scheduler/semaphore.hpp"

namespace weft {

/// The process's `io_context`. A thread of its own runs it from the first call on.
boost::asio::io_context& io_context();

/// A completion token. The call parks the task and returns the operation's results: nothing, one
/// value or a tuple. A leading error code or exception is thrown instead. If the task is cancelled,
/// so is the operation, and the call throws `Cancelled` once that has let go of its buffers.
inline constexpr struct UseTask {
} use_task;

namespace detail {

/// What a task shares with the `io_context`'s thread during one operation.
struct AsioCall : std::enable_shared_from_this<AsioCall> {
  /// Waits for `ended`, and throws unless there are results to return.
  void await();

  Semaphore ended{0};
  boost::asio::cancellation_signal cancellation;  // For that thread alone.
  std::atomic<bool> handler_gone{false};
  bool completed = false;
  std::exception_ptr failure;
};

template <class... Values>
struct AsioResults : AsioCall {
  void store(Values... given) { values.emplace(std::move(given)...); }
  auto take() {
    if constexpr (sizeof...(Values) == 1) return std::get<0>(std::move(*values));
    if constexpr (sizeof...(Values) > 1) return std::move(*values);
  }

  std::optional<std::tuple<Values...>> values;
};

template <class... Values>
struct AsioResults<boost::system::error_code, Values...> : AsioResults<Values...> {
  void store(const boost::system::error_code& error, Values... given) {
    if (error) this->failure = std::make_exception_ptr(boost::system::system_error(error));
    this->values.emplace(std::move(given)...);
  }
};

template <class... Values>
struct AsioResults<std::exception_ptr, Values...> : AsioResults<Values...> {
  void store(const std::exception_ptr& error, Values... given) {
    this->failure = error;
    this->values.emplace(std::move(given)...);
  }
};

/// The task wakes when the last copy is gone, so also if a library drops it without a call.
template <class Results>
class AsioHandler {
 public:
  using cancellation_slot_type = boost::asio::cancellation_slot;

  explicit AsioHandler(const std::shared_ptr<Results>& results)
      : results_(results.get(), [results](Results* call) {
          call->handler_gone = true;
          call->ended.release();
        }) {}

  [[nodiscard]] cancellation_slot_type get_cancellation_slot() const noexcept {
    return results_->cancellation.slot();
  }

  template <class... Values>
  void operator()(Values&&... values) {
    const std::shared_ptr<Results> results = std::move(results_);
    results->store(std::forward<Values>(values)...);
    results->completed = true;
  }

 private:
  std::shared_ptr<Results> results_;
};

}  // namespace detail
}  // namespace weft

template <class... Values>
class boost::asio::async_result<weft::UseTask, void(Values...)> {
  using Results = weft::detail::AsioResults<std::decay_t<Values>...>;

 public:
  using return_type = decltype(std::declval<Results>().take());

  template <class Initiation, class... Arguments>
  static return_type initiate(Initiation start, weft::UseTask /*token*/, Arguments... arguments) {
    const auto results = std::make_shared<Results>();
    // Asio's objects are not thread-safe, so the operation starts where it will be continued.
    post(weft::io_context(),
         [results, start = std::move(start), ... arguments = std::move(arguments)]() mutable {
           const weft::detail::AsioHandler<Results> handler(results);
           try {
             std::move(start)(weft::detail::AsioHandler<Results>(handler), std::move(arguments)...);
           } catch (...) {
             results->failure = std::current_exception();
           }
         });
    results->await();
    return results->take();
  }
};
