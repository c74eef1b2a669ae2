#include "weft/metrics/log.hpp"

#include <poll.h>
#include <spdlog/async.h>
#include <spdlog/details/null_mutex.h>
#include <spdlog/sinks/base_sink.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <boost/json/serialize.hpp>
#include <cstdlib>
#include <thread>

#include "weft/metrics/text.hpp"
#include "weft/scheduler/signal_mask.hpp"

namespace weft {
namespace {

constexpr std::size_t log_queue_size = 4096;
constexpr std::size_t longest_message = 8192;

std::atomic<LogLevel> least_level{LogLevel::info};
std::atomic<LogFormat> line_format{LogFormat::text};
std::atomic<std::uint64_t> lines_queued{0};
std::atomic<std::uint64_t> lines_handled{0};  // Taken from the queue, and written or lost.
std::atomic<std::uint64_t> lines_lost{0};

/// Bypasses stdio, whose lock a write to a full pipe would hold against exit() and everyone else.
class StandardErrorSink final : public spdlog::sinks::base_sink<spdlog::details::null_mutex> {
 private:
  void sink_it_(const spdlog::details::log_msg& message) override {
    std::string_view rest(message.payload.data(), message.payload.size());
    while (!rest.empty()) {
      pollfd output{.fd = STDERR_FILENO, .events = POLLOUT};
      if (const ssize_t written = ::write(STDERR_FILENO, rest.data(), rest.size()); written > 0) {
        rest.remove_prefix(written);
      } else if (errno != EAGAIN || poll(&output, 1, -1) < 0) {
        ++lines_lost;
        break;
      }
    }
    ++lines_handled;
  }
  void flush_() override {}
};

struct Backend {
  std::shared_ptr<spdlog::details::thread_pool> thread =
      std::make_shared<spdlog::details::thread_pool>(
          log_queue_size, 1, [] { pthread_setname_np(pthread_self(), "weft-log"); });
  std::shared_ptr<spdlog::logger> logger =
      std::make_shared<spdlog::async_logger>("", std::make_shared<StandardErrorSink>(), thread,
                                             spdlog::async_overflow_policy::overrun_oldest);
};

// Never destroyed: that would join its thread, which may be stuck on a pipe that nobody reads.
Backend& backend() {
  static Backend& instance = []() -> Backend& {
    const ProcessSignalsBlocked signals;
    std::atexit([] { flush_log(); });
    return *new Backend;
  }();
  return instance;
}

std::string timestamp() {
  const auto now = std::chrono::system_clock::now();
  const std::tm utc = spdlog::details::os::gmtime(std::chrono::system_clock::to_time_t(now));
  std::array<char, 32> seconds{};
  std::strftime(seconds.data(), seconds.size(), "%FT%T", &utc);
  return fmt::format("{}.{:03}Z", seconds.data(),
                     now.time_since_epoch() / std::chrono::milliseconds(1) % 1000);
}

std::string json_string(std::string_view text) {
  return boost::json::serialize(boost::json::string_view(detail::valid_utf8(text)));
}

std::string value_of(const LogField& field, bool always_quoted) {
  if (const auto* number = std::get_if<std::int64_t>(&field.value)) return std::to_string(*number);
  const std::string_view text = std::get<std::string_view>(field.value).substr(0, 2048);
  const auto plain = [](char byte) {
    return byte > ' ' && byte < '\x7F' && byte != '"' && byte != '=' && byte != '\\';
  };
  return always_quoted || text.empty() || !std::ranges::all_of(text, plain) ? json_string(text)
                                                                            : std::string(text);
}

}  // namespace

bool Logger::enabled(LogLevel level) noexcept { return level >= least_level; }

void Logger::count_dropped() noexcept { ++lines_lost; }

void Logger::write(LogLevel level, std::string_view message,
                   std::span<const LogField> fields) const {
  constexpr std::array names{"debug", "info", "warn", "error"};
  const char* name = names[static_cast<std::size_t>(level)];
  message = message.substr(0, longest_message);
  std::string line;
  if (line_format == LogFormat::json) {
    line = fmt::format(R"({{"time":"{}","level":"{}","message":{})", timestamp(), name,
                       json_string(message));
    if (!request_id_.empty()) line.append(R"(,"request_id":)").append(json_string(request_id_));
    for (const LogField& field : fields)
      line += fmt::format(R"(,"{}":{})", field.name, value_of(field, true));
    line += '}';
  } else {
    line = fmt::format("{} {} ", timestamp(), name);
    if (!request_id_.empty()) line += fmt::format("[{}] ", detail::on_one_line(request_id_));
    line += detail::on_one_line(detail::valid_utf8(message));
    for (const LogField& field : fields)
      line += fmt::format(" {}={}", field.name, value_of(field, false));
  }
  line += '\n';
  backend().logger->log(spdlog::level::info, spdlog::string_view_t(line));
  ++lines_queued;
}

void set_log_level(LogLevel level) noexcept { least_level = level; }

void set_log_format(LogFormat format) {
  line_format = format;
  backend();  // Its thread starts now, rather than when threads have run out.
}

void flush_log(Duration patience) noexcept {
  const std::uint64_t wanted = lines_queued;
  const TimePoint give_up = after(patience);
  while (wanted > 0 && lines_handled + backend().thread->overrun_counter() < wanted &&
         Clock::now() < give_up) {
    std::this_thread::sleep_for(std::chrono::microseconds(200));
  }
}

std::uint64_t dropped_log_lines() noexcept {
  return lines_lost + (lines_queued > 0 ? backend().thread->overrun_counter() : 0);
}

void log_for_scheduler(Severity severity, std::string_view message) noexcept {
  if (severity == Severity::warning) return logger().warn(message);
  logger().error(message);
  if (severity == Severity::fatal) flush_log();
}

}  // namespace weft
