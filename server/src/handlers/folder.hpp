#pragma once

#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <filesystem>
#include <memory>
#include <string>
#include <utility>

#include "weft/metrics/per_processor.hpp"
#include "weft/scheduler/detail/spin_lock.hpp"

namespace weft::server {

class OpenFile {
 public:
  explicit OpenFile(int descriptor) noexcept : descriptor_(descriptor) {}
  OpenFile(OpenFile&& other) noexcept
      : status(other.status), descriptor_(std::exchange(other.descriptor_, -1)) {}
  ~OpenFile() {
    if (descriptor_ >= 0) close(descriptor_);
  }

  [[nodiscard]] int descriptor() const noexcept { return descriptor_; }

  struct stat status{};

 private:
  int descriptor_;
};

/// Opens what is inside one folder. The kernel keeps each look-up from leaving it, so there is no
/// moment between a check and a use.
class Folder {
 public:
  /// Throws `std::invalid_argument`.
  explicit Folder(const std::filesystem::path& path);

  /// Throws an `Error` of 403 or 503, or of 404, which a dot file gets too.
  [[nodiscard]] OpenFile open(const std::string& name);

 private:
  /// The path may be a link that a deployment swaps, so it is followed again now and then.
  struct Root {
    detail::SpinLock lock;  // Guards the rest.
    std::shared_ptr<const OpenFile> folder;
    TimePoint stale_at{};
  };

  std::shared_ptr<const OpenFile> root();

  const std::filesystem::path path_;
  PerProcessor<Root> roots_;
};

}  // namespace weft::server
