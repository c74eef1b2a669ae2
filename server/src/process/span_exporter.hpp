#pragma once

#include <atomic>
#include <memory>
#include <mutex>

#include "weft/config/settings.hpp"
#include "weft/metrics/registry.hpp"
#include "weft/scheduler/run.hpp"

namespace weft::server {

/// Sends the process's spans to a collector, as OTLP over HTTP, one batch at a time. It has no
/// task and no metrics until tracing is first turned on.
class SpanExporter {
 public:
  /// `program` is the service's name, unless the settings give one.
  SpanExporter(std::string program, Registry& registry);

  /// Throws a `SettingError` if it could not use those settings.
  static void check(const config::Settings::Tracing& settings);

  /// For settings that have passed `check`. `scheduler` must stop before the exporter is destroyed.
  /// One thread may call it at a time.
  void configure(const config::Settings::Tracing& settings, Scheduler& scheduler) noexcept;

  /// Has it send what it holds, for the last time.
  void begin_flush() noexcept;
  [[nodiscard]] bool flushed() const noexcept { return !running_; }

 private:
  struct Target;

  void start(Scheduler& scheduler);
  void run();
  void send_queued(bool all);
  [[nodiscard]] std::shared_ptr<Target> target() const;

  const std::string program_;
  Registry& registry_;
  config::Settings::Tracing settings_;
  std::atomic<bool> running_{false};
  std::atomic<bool> flushing_{false};

  mutable std::mutex lock_;         // Guards the rest.
  std::shared_ptr<Target> target_;  // Null while tracing is off.
};

}  // namespace weft::server
