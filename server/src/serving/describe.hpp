#pragma once

#include <exception>
#include <string>

#include "weft/scheduler/cancellation.hpp"

namespace weft::server {

/// For a log line, inside a `catch`.
inline std::string describe_current_exception() {
  try {
    throw;
  } catch (const std::exception& error) {
    return error.what();
  } catch (const Cancelled& cancelled) {
    return cancelled.what();
  } catch (...) {
    return "an exception that is not a std::exception";
  }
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
