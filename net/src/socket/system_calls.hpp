#pragma once

#include <unistd.h>

#include <system_error>

#include "weft/scheduler/errno.hpp"

namespace weft::net {

[[noreturn]] inline void throw_system_error(const char* call, int error = errno) {
  throw std::system_error(error, std::system_category(), call);
}

/// Makes a non-blocking system call, and leaves the caller's `errno` as it was. A failure is
/// returned as the negated error number.
template <class Call>
ssize_t attempt(Call call) noexcept {
  int& error = errno;
  const int callers_error = error;
  ssize_t result = 0;
  do {
    result = call();
  } while (result < 0 && error == EINTR);
  if (result < 0) result = -error;
  error = callers_error;
  return result;
}

}  // namespace weft::net
