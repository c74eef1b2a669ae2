#pragma once

#include <functional>
#include <mutex>
#include <thread>

#include "process/settings_source.hpp"
#include "serving/certificates.hpp"
#include "weft/config/command_line.hpp"
#include "weft/metrics/registry.hpp"
#include "weft/scheduler/channel.hpp"

namespace weft::server {

/// Keeps the running settings, and follows their sources and the TLS files. It has a thread of its
/// own: the YAML parser needs a deep stack, and a file system may hang.
class Reloader {
 public:
  /// Puts the settings into effect, or throws and changes nothing.
  using Apply = std::function<void(const config::Settings&)>;

  Reloader(config::Program program, config::Invocation invocation, Registry& registry);
  ~Reloader() { stop(); }

  /// Until this call, requests wait.
  void start(Apply apply, Certificates& certificates);
  void stop() noexcept;

  // For any thread.
  void request() { requests_.try_send(true); }
  [[nodiscard]] config::Invocation running() const;

 private:
  void watch(Certificates& certificates) noexcept;
  void reload() noexcept;
  void note_writer() noexcept;

  config::Program program_;
  SettingsSources sources_;
  Channel<bool> requests_{1};
  std::atomic<bool> stopping_{false};
  Counter& successes_;
  Counter& failures_;
  Gauge& last_succeeded_;
  Gauge& needs_restart_;
  bool awaits_writer_ = false;
  std::thread thread_;

  mutable std::mutex lock_;  // Guards the rest.
  config::Invocation running_;
};

}  // namespace weft::server
