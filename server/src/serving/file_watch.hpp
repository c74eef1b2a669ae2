#pragma once

#include <sys/stat.h>

#include <array>
#include <chrono>
#include <cstdint>
#include <filesystem>
#include <utility>
#include <vector>

namespace weft::server {

/// Tells when files have changed, by looking at what their paths lead to. Unlike inotify, that
/// sees through a swapped link, as in a Kubernetes volume, and works on any file system.
class FileWatch {
 public:
  /// Make it before reading the files, so that no change falls in between.
  explicit FileWatch(std::vector<std::filesystem::path> files)
      : files_(std::move(files)), seen_(look()), reported_(seen_) {}

  /// For files that were read at `read_at`.
  FileWatch(std::vector<std::filesystem::path> files, std::chrono::system_clock::time_point read_at)
      : FileWatch(std::move(files)) {
    for (auto& [inode, size, seconds, nanoseconds] : reported_) {
      const auto changed_at = std::chrono::seconds(seconds) + std::chrono::nanoseconds(nanoseconds);
      if (changed_at >= read_at.time_since_epoch()) inode = 0;
    }
  }

  /// Before reading them for another reason.
  void mark_seen() { reported_ = seen_ = look(); }

  [[nodiscard]] bool is_as_last_seen() const { return look() == seen_; }

  /// True once for each change, when it has held for two calls: a writer may be halfway through.
  bool changed() {
    const Stamps before = std::exchange(seen_, look());
    return before == seen_ && std::exchange(reported_, seen_) != seen_;
  }

 private:
  using Stamps = std::vector<std::array<std::int64_t, 4>>;

  [[nodiscard]] Stamps look() const {
    Stamps stamps;
    for (const std::filesystem::path& file : files_) {
      struct stat status{};
      if (stat(file.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) status = {};
      stamps.push_back({static_cast<std::int64_t>(status.st_ino), status.st_size,
                        status.st_ctim.tv_sec, status.st_ctim.tv_nsec});
    }
    return stamps;
  }

  std::vector<std::filesystem::path> files_;
  Stamps seen_;
  Stamps reported_;
};

}  // namespace weft::server
