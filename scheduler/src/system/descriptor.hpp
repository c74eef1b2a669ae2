#pragma once

#include <unistd.h>

#include <system_error>

#include "weft/scheduler/errno.hpp"

namespace weft::detail {

/// Owns the result of a call that opens a descriptor, and throws if that call failed.
class Descriptor {
 public:
  Descriptor(int descriptor, const char* call) : descriptor_(descriptor) {
    if (descriptor < 0) throw std::system_error(errno, std::system_category(), call);
  }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { ::close(descriptor_); }

  [[nodiscard]] int get() const noexcept { return descriptor_; }

 private:
  int descriptor_;
};

}  // namespace weft::detail
