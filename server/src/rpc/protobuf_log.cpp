#include "rpc/protobuf_log.hpp"

#include <google/protobuf/stubs/common.h>

#include <string>
#include <string_view>

#include "weft/metrics/log.hpp"

// From version 22, protobuf logs through Abseil.
#if GOOGLE_PROTOBUF_VERSION >= 4022000
#include <absl/log/globals.h>
#include <absl/log/initialize.h>
#include <absl/log/internal/globals.h>
#include <absl/log/log_sink_registry.h>
#else
#include <google/protobuf/stubs/logging.h>
#endif

namespace weft::server {
namespace {

void log_protobuf_message(std::string_view message, bool is_fatal) {
  // Any client can cause a message about parsing.
  if (message.find("when parsing") != std::string_view::npos)
    return logger().debug("protobuf: ", message);
  logger().error("protobuf: ", message);
  if (is_fatal) flush_log();
}

}  // namespace

#if GOOGLE_PROTOBUF_VERSION >= 4022000

void take_over_protobuf_log() {
  struct Sink final : absl::LogSink {
    void Send(const absl::LogEntry& entry) override {
      if (entry.log_severity() == absl::LogSeverity::kInfo)
        return logger().info(entry.text_message());
      if (entry.log_severity() == absl::LogSeverity::kWarning)
        return logger().warn(entry.text_message());
      log_protobuf_message(entry.text_message(), entry.log_severity() == absl::LogSeverity::kFatal);
    }
  };
  // A program that has set up Abseil's log keeps it as it is. Only this internal call can tell.
  if (absl::log_internal::IsInitialized()) return;
  absl::AddLogSink(new Sink);
  absl::SetStderrThreshold(absl::LogSeverityAtLeast::kInfinity);
  absl::InitializeLog();
}

#else

void take_over_protobuf_log() {
  google::protobuf::SetLogHandler(
      [](google::protobuf::LogLevel level, const char*, int, const std::string& message) {
        log_protobuf_message(message, level == google::protobuf::LOGLEVEL_FATAL);
      });
}

#endif

}  // namespace weft::server
