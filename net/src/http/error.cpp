#include "weft/http/error.hpp"

#include "weft/http/syntax.hpp"

namespace weft {

Error::Error(int status, const std::string& message)
    : std::runtime_error(message.empty() ? std::string(http::reason_phrase(status)) : message),
      status_(status >= 400 && status <= 599 ? status : 500) {}

}  // namespace weft
