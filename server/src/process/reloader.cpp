#include "process/reloader.hpp"

#include <algorithm>

#include "weft/metrics/log.hpp"
#include "weft/scheduler/select.hpp"
#include "weft/scheduler/signal_mask.hpp"

namespace weft::server {
namespace {

Counter& reloads(Registry& registry, const char* result) {
  return registry
      .counters("weft_config_reloads_total", "Times that the settings were read again.", {"result"})
      .with({result});
}

}  // namespace

Reloader::Reloader(config::Program program, config::Invocation invocation, Registry& registry)
    : program_(std::move(program)),
      sources_(settings_sources_of(invocation)),
      successes_(reloads(registry, "success")),
      failures_(reloads(registry, "failure")),
      last_succeeded_(registry.gauge("weft_config_last_reload_successful",
                                     "0 while the file is not what is running.")),
      needs_restart_(registry.gauge("weft_config_keys_awaiting_restart",
                                    "Changed keys that only a restart applies.")),
      running_(std::move(invocation)) {
  last_succeeded_.set(1);
}

void Reloader::start(Apply apply, Certificates& certificates) {
  program_.accept = std::move(apply);
  const ProcessSignalsBlocked signals;
  thread_ = std::thread([this, &certificates] { watch(certificates); });
}

void Reloader::stop() noexcept {
  stopping_ = true;
  request();
  if (thread_.joinable()) thread_.join();
}

config::Invocation Reloader::running() const {
  const std::scoped_lock lock(lock_);
  return running_;
}

void Reloader::watch(Certificates& certificates) noexcept {
  pthread_setname_np(pthread_self(), "weft-reload");
  for (;;) {
    const bool asked = select(on_receive(requests_, [](std::optional<bool>) { return true; }),
                              on_timeout(std::chrono::milliseconds(250), [] { return false; }));
    if (stopping_) return;
    if (asked || awaits_writer_ || std::ranges::any_of(sources_, &SettingsSource::changed))
      reload();
    certificates.follow_files();
  }
}

// The gauge falls, so that a writer which never finishes raises the alert.
void Reloader::note_writer() noexcept {
  last_succeeded_.set(0);
  logger().warn("the settings file is open for writing, and will be loaded once it is closed");
}

void Reloader::reload() noexcept {
  const bool awaited_writer = std::exchange(awaits_writer_, false);
  try {
    std::vector<config::Layer> layers;
    for (const auto& source : sources_) {
      std::optional<config::Layer> layer = source->read();
      if (!layer) {
        if (!awaited_writer) note_writer();
        awaits_writer_ = true;
        return;
      }
      layers.push_back(std::move(*layer));
    }
    config::Invocation fresh = config::reload(program_, running(), layers);
    for (const std::string& key : fresh.awaiting_restart)
      logger().error(key, " has changed, but needs a restart");
    needs_restart_.set(static_cast<double>(fresh.awaiting_restart.size()));
    {
      const std::scoped_lock lock(lock_);
      running_ = std::move(fresh);
    }
    last_succeeded_.set(1);
    successes_.add();
    logger().info("the settings were reloaded");
  } catch (const std::exception& error) {
    last_succeeded_.set(0);
    failures_.add();
    logger().error("the old settings stay: ", error.what());
  }
}

}  // namespace weft::server
