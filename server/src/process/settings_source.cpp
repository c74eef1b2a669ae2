#include "process/settings_source.hpp"

#include "serving/file_watch.hpp"

namespace weft::server {
namespace {

class SettingsFile final : public SettingsSource {
 public:
  SettingsFile(const std::filesystem::path& file, std::chrono::system_clock::time_point read_at)
      : file_(file), watch_({file}, read_at) {}

  bool changed() override { return watch_.changed(); }

  config::Layer read() override {
    watch_.mark_seen();
    return config::Layer::from_file(file_);
  }

 private:
  const std::filesystem::path file_;
  FileWatch watch_;
};

}  // namespace

SettingsSources settings_sources_of(const config::Invocation& invocation) {
  SettingsSources sources;
  if (!invocation.file.empty()) {
    sources.push_back(std::make_unique<SettingsFile>(invocation.file, invocation.read_at));
  }
  return sources;
}

}  // namespace weft::server
