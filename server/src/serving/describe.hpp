#pragma once

#include <exception>
#include <string>

#include "weft/scheduler/cancellation.hpp"
#include "weft/scheduler/detail/describe.hpp"

namespace weft::server {

/// For a log line, inside a `catch`.
inline std::string describe_current_exception() {
  return detail::describe(std::current_exception());
}

template <class Kind>
bool current_exception_is() noexcept {
  try {
    throw;
  } catch (const Kind&) {
    return true;
  } catch (...) {
    return false;
  }
}

}  // namespace weft::server
