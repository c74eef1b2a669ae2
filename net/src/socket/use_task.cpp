#include "weft/net/use_task.hpp"

#include <boost/asio/error.hpp>
#include <boost/asio/executor_work_guard.hpp>
#include <thread>

#include "weft/metrics/log.hpp"
#include "weft/scheduler/cancellation.hpp"
#include "weft/scheduler/signal_mask.hpp"

namespace weft {
namespace {

void run_handlers(boost::asio::io_context& context) {
  pthread_setname_np(pthread_self(), "weft-asio");
  const auto work = boost::asio::make_work_guard(context);
  while (!context.stopped()) {
    try {
      context.run();
    } catch (const std::exception& error) {
      logger().error("an Asio completion handler threw: ", error.what());
    } catch (const Cancelled& cancelled) {
      logger().error("an Asio completion handler threw: ", cancelled.what());
    }
  }
}

}  // namespace

// Never destroyed, since static objects of the user's may still refer to it.
boost::asio::io_context& io_context() {
  static boost::asio::io_context& context = []() -> auto& {
    auto made = std::make_unique<boost::asio::io_context>();
    const ProcessSignalsBlocked signals;
    std::thread(run_handlers, std::ref(*made)).detach();
    return *made.release();
  }();
  return context;
}

void detail::AsioCall::await() {
  try {
    ended.acquire();
  } catch (const Cancelled&) {
    post(io_context(), [call = shared_from_this()] {
      // Once the operation is over, the slot's handler may point at objects that are gone.
      if (!call->handler_gone) {
        call->cancellation.emit(boost::asio::cancellation_type::terminal);
      }
    });
    ended.lock();
    if (!completed || failure) throw;
  }
  if (failure) std::rethrow_exception(failure);
  if (!completed) throw boost::system::system_error(boost::asio::error::operation_aborted);
}

}  // namespace weft
