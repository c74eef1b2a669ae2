#pragma once

#include <openssl/err.h>

#include <string>
#include <system_error>

namespace weft::net {

/// The first cause in this thread's queue of errors, which it empties.
inline std::string take_openssl_error() {
  const unsigned long error = ERR_get_error();
  ERR_clear_error();
  if (ERR_SYSTEM_ERROR(error)) return std::system_category().message(ERR_GET_REASON(error));
  const char* reason = ERR_reason_error_string(error);
  return reason ? reason : "unknown error";
}

}  // namespace weft::net
