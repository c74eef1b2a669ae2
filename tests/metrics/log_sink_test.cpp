#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <spdlog/sinks/base_sink.h>
#include <spdlog/sinks/basic_file_sink.h>
#include <spdlog/sinks/ostream_sink.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <future>
#include <thread>

#include "weft/metrics/log.hpp"

namespace weft {
namespace {

using ::testing::MatchesRegex;

constexpr auto long_enough = std::chrono::minutes(1);

std::string contents_of(const std::filesystem::path& path) {
  return (std::ostringstream() << std::ifstream(path).rdbuf()).str();
}

template <class F>
std::string standard_error_of(F write) {
  flush_log(long_enough);
  ::testing::internal::CaptureStderr();
  write();
  flush_log(long_enough);
  set_log_format(LogFormat::text);
  set_log_level(LogLevel::info);
  return ::testing::internal::GetCapturedStderr();
}

/// Calls `each` for every line. A sink stays for good, so it does nothing once `each` has gone.
void add_calling_sink(const std::shared_ptr<std::function<void()>>& each) {
  struct Sink final : spdlog::sinks::base_sink<std::mutex> {
    void sink_it_(const spdlog::details::log_msg& /*message*/) override {
      if (const auto function = target.lock()) (*function)();
    }
    void flush_() override {}
    std::weak_ptr<std::function<void()>> target;
  };
  const auto sink = std::make_shared<Sink>();
  sink->target = each;
  add_log_sink(sink);
}

TEST(LogSink, GetsTheLinesOfStandardErrorAndIsFlushed) {
  const std::string path = ::testing::TempDir() + "weft-log-" + std::to_string(getpid());
  add_log_sink(std::make_shared<spdlog::sinks::basic_file_sink_st>(path, true));
  const std::string text = standard_error_of([] {
    const std::array<LogField, 2> fields{{{"path", "/a b"}, {"status", 200}}};
    Logger("r1").record("access", fields);
    set_log_format(LogFormat::json);
    Logger("r2").record("access", fields);
  });
  EXPECT_THAT(text, MatchesRegex(R"([-0-9]{10}T[:.0-9]{12}Z info \[r1] access path="/a b" status=200
\{"time":"[^"]{24}","level":"info","message":"access","request_id":"r2","path":"/a b","status":200}
)"));
  EXPECT_EQ(contents_of(path), text);
  std::filesystem::remove(path);
}

TEST(LogSink, MayHaveItsOwnPatternAndLevel) {
  auto& lines = *new std::ostringstream;  // The sink outlives the test.
  const auto sink = std::make_shared<spdlog::sinks::ostream_sink_st>(lines);
  add_log_sink(sink);
  sink->set_pattern("%l: %v");
  sink->set_level(spdlog::level::warn);
  standard_error_of([] {
    logger().info("quiet");
    Logger("id").warn("a\nb");
  });
  EXPECT_EQ(lines.str(), "warning: [id] a\\nb\n");
}

TEST(LogSink, OneThatIsStuckHoldsUpNeitherTheCallerNorStandardError) {
  std::promise<void> release;
  const auto stuck = std::make_shared<std::function<void()>>(
      [released = release.get_future().share()] { released.wait(); });
  add_calling_sink(stuck);
  const std::uint64_t dropped = dropped_log_lines();
  const std::string text = standard_error_of([&] {
    // In all, more than the stuck sink's queue holds.
    for (int batch = 0; batch < 5; ++batch) {
      const auto written = [] { return lseek(STDERR_FILENO, 0, SEEK_CUR); };
      const off_t wanted = written() + 1000 * std::strlen("2027-01-01T12:00:00.000Z info a\n");
      for (int line = 0; line < 1000; ++line) logger().info("a");
      while (written() < wanted) std::this_thread::yield();
    }
    release.set_value();
  });
  EXPECT_EQ(std::ranges::count(text, '\n'), 5000);
  EXPECT_EQ(dropped_log_lines(), dropped);
}

TEST(LogSink, OneThatThrowsLosesOnlyItsOwnLine) {
  int calls = 0;
  const auto failing = std::make_shared<std::function<void()>>([&] {
    ++calls;
    throw std::runtime_error("the disk is full");
  });
  add_calling_sink(failing);
  EXPECT_THAT(standard_error_of([] {
                logger().info("a");
                logger().info("b");
              }),
              MatchesRegex("[^ ]+ info a\n[^ ]+ info b\n"));
  EXPECT_EQ(calls, 2);
}

TEST(LibraryLog, JoinsInWeftsFormatAndStaysText) {
  EXPECT_THAT(standard_error_of([] {
                spdlog::set_pattern("%v");
                spdlog::warn("user {}", "a\nb");
                set_log_format(LogFormat::json);
                spdlog::default_logger()->clone("db")->critical("{\"a\"");
              }),
              MatchesRegex(R"([^ ]+Z warn user a\\nb
\{"time":"[^"]+","level":"error","message":"\{\\"a\\"","logger":"db"}
)"));
}

TEST(LibraryLog, FollowsWeftsLevel) {
  EXPECT_THAT(standard_error_of([] {
                spdlog::set_level(spdlog::level::debug);
                spdlog::debug("quiet");
                set_log_level(LogLevel::error);
                spdlog::warn("quiet");
                set_log_level(LogLevel::debug);
                spdlog::debug("heard");
              }),
              MatchesRegex("[^ ]+ debug heard\n"));
}

TEST(LibraryLog, TheProgramsOwnDefaultLoggerIsLeftAlone) {
  const auto joined = spdlog::default_logger();
  std::ostringstream lines;
  spdlog::set_default_logger(std::make_shared<spdlog::logger>(
      "own", std::make_shared<spdlog::sinks::ostream_sink_st>(lines)));
  const std::string text = standard_error_of([] {
    set_log_format(LogFormat::json);
    set_log_level(LogLevel::error);
    spdlog::info("mine");
  });
  spdlog::set_default_logger(joined);
  spdlog::drop("own");
  EXPECT_EQ(text, "");
  EXPECT_THAT(lines.str(), ::testing::EndsWith("[own] [info] mine\n"));
}

}  // namespace
}  // namespace weft
