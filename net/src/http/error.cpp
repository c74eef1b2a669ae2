#include "weft/http/error.hpp"

#include <array>

#include "weft/http/syntax.hpp"

namespace weft {
namespace {

struct Meaning {
  std::string_view name;
  int status;
};

// In the order of Code, with Connect's statuses.
constexpr std::array<Meaning, 17> meanings{{
    {"OK", 200},
    {"CANCELLED", 499},
    {"UNKNOWN", 500},
    {"INVALID_ARGUMENT", 400},
    {"DEADLINE_EXCEEDED", 504},
    {"NOT_FOUND", 404},
    {"ALREADY_EXISTS", 409},
    {"PERMISSION_DENIED", 403},
    {"RESOURCE_EXHAUSTED", 429},
    {"FAILED_PRECONDITION", 400},
    {"ABORTED", 409},
    {"OUT_OF_RANGE", 400},
    {"UNIMPLEMENTED", 501},
    {"INTERNAL", 500},
    {"UNAVAILABLE", 503},
    {"DATA_LOSS", 500},
    {"UNAUTHENTICATED", 401},
}};

Code code_for(int status) noexcept {
  switch (status) {
    case 401:
      return Code::unauthenticated;
    case 403:
      return Code::permission_denied;
    case 404:
    case 410:
      return Code::not_found;
    case 405:
    case 501:
      return Code::unimplemented;
    case 408:
    case 504:
      return Code::deadline_exceeded;
    case 409:
      return Code::aborted;
    case 412:
    case 428:
      return Code::failed_precondition;
    case 413:
    case 429:
    case 431:
    case 507:
      return Code::resource_exhausted;
    case 416:
      return Code::out_of_range;
    case 499:
      return Code::cancelled;
    case 502:
    case 503:
      return Code::unavailable;
    default:
      return status < 500 ? Code::invalid_argument : Code::internal;
  }
}

Code failing(Code code) noexcept {
  return code == Code::ok || code > Code::unauthenticated ? Code::unknown : code;
}

}  // namespace

std::string_view name_of(Code code) noexcept {
  return meanings[static_cast<std::size_t>(code == Code::ok ? code : failing(code))].name;
}

Error::Error(int status, const std::string& message)
    : std::runtime_error(message.empty() ? std::string(http::reason_phrase(status)) : message),
      status_(status >= 400 && status <= 599 ? status : 500),
      code_(code_for(status_)) {}

Error::Error(Code code, const std::string& message)
    : std::runtime_error(message.empty() ? std::string(name_of(failing(code))) : message),
      status_(meanings[static_cast<std::size_t>(failing(code))].status),
      code_(failing(code)) {}

}  // namespace weft
