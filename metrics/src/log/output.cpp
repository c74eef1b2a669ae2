#include "log/output.hpp"

#include <poll.h>
#include <spdlog/details/null_mutex.h>
#include <spdlog/sinks/base_sink.h>
#include <unistd.h>

#include <system_error>
#include <thread>

#include "log/line.hpp"
#include "weft/scheduler/signal_mask.hpp"

namespace weft::logging {
namespace {

constexpr std::size_t log_queue_size = 4096;

using UnlockedSink = spdlog::sinks::base_sink<spdlog::details::null_mutex>;

/// Bypasses stdio, whose lock a write to a full pipe would hold against exit() and everyone else.
class StandardErrorSink final : public UnlockedSink {
 private:
  void sink_it_(const spdlog::details::log_msg& message) override {
    spdlog::memory_buf_t line;
    formatter_->format(message, line);
    std::string_view rest(line.data(), line.size());
    while (!rest.empty()) {
      pollfd output{.fd = STDERR_FILENO, .events = POLLOUT};
      if (const ssize_t written = ::write(STDERR_FILENO, rest.data(), rest.size()); written > 0) {
        rest.remove_prefix(written);
      } else if (errno != EAGAIN || poll(&output, 1, -1) < 0) {
        throw std::system_error(errno, std::system_category());
      }
    }
  }
  void flush_() override {}
};

}  // namespace

/// Counts what becomes of each line. spdlog would report a sink's failure through stdio.
class Output::Delivery final : public UnlockedSink {
 public:
  Delivery(Output& output, spdlog::sink_ptr target) : output_(output), sink_(std::move(target)) {}

 private:
  void sink_it_(const spdlog::details::log_msg& message) override {
    try {
      if (sink_->should_log(message.level)) sink_->log(message);
      if (output_.queue_->queue_size() == 0) sink_->flush();
    } catch (...) {
      ++output_.failed_;
    }
    ++output_.handled_;
  }
  void flush_() override {}

  Output& output_;
  spdlog::sink_ptr sink_;
};

Output::Output(spdlog::sink_ptr sink) {
  const ProcessSignalsBlocked signals;
  queue_ = std::make_shared<spdlog::details::thread_pool>(
      log_queue_size, 1, [] { pthread_setname_np(pthread_self(), "weft-log"); });
  sink->set_formatter(std::make_unique<LineFormatter>());
  text_logger_ = std::make_shared<spdlog::async_logger>(
      std::string(logger_name(LogFormat::text)), std::make_shared<Delivery>(*this, std::move(sink)),
      queue_, spdlog::async_overflow_policy::overrun_oldest);
  text_logger_->set_level(spdlog::level::trace);
  json_logger_ = text_logger_->clone(std::string(logger_name(LogFormat::json)));
}

void Output::post(LogFormat format, spdlog::log_clock::time_point time,
                  spdlog::level::level_enum level, std::string_view body) {
  (format == LogFormat::json ? json_logger_ : text_logger_)->log(time, {}, level, body);
  ++posted_;
}

void Output::drain(TimePoint give_up) const noexcept {
  const std::uint64_t wanted = posted_;
  while (handled_ + queue_->overrun_counter() < wanted && Clock::now() < give_up)
    std::this_thread::sleep_for(std::chrono::microseconds(200));
}

std::uint64_t Output::dropped() const noexcept { return failed_ + queue_->overrun_counter(); }

spdlog::sink_ptr standard_error_sink() { return std::make_shared<StandardErrorSink>(); }

}  // namespace weft::logging
