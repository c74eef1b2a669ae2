#include "weft/metrics/log.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>

namespace weft {
namespace {

using ::testing::EndsWith;

template <class F>
std::string logged(LogFormat format, F write) {
  flush_log(std::chrono::minutes(1));
  set_log_format(format);
  ::testing::internal::CaptureStderr();
  write();
  flush_log(std::chrono::minutes(1));
  set_log_format(LogFormat::text);
  return ::testing::internal::GetCapturedStderr();
}

TEST(Log, UsersTextCannotForgeALineOrDriveATerminal) {
  const std::string text = logged(LogFormat::text, [] { Logger("id").warn("a\nb\x1b", 7); });
  EXPECT_THAT(text, ::testing::HasSubstr(" warn [id] a\\nb"));
  EXPECT_EQ(std::ranges::count_if(text, [](unsigned char byte) { return byte < ' '; }), 1);
}

TEST(Log, JsonIsEscaped) {
  EXPECT_THAT(logged(LogFormat::json, [] { logger().info("\"a\"\n"); }),
              EndsWith("\"message\":\"\\\"a\\\"\\n\"}\n"));
}

TEST(Log, LinesBelowTheLevelAreLeftOut) {
  EXPECT_EQ(logged(LogFormat::text, [] { logger().debug("quiet"); }), "");
}

TEST(Log, LongLinesAreCut) {
  EXPECT_LT(logged(LogFormat::text, [] { logger().info(std::string(100'000, 'a')); }).size(),
            8300U);
}

}  // namespace
}  // namespace weft
