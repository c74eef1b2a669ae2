#pragma once

#include <sys/stat.h>
#include <unistd.h>

#include <utility>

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

}  // namespace weft::server
