#include "weft/net/file_part.hpp"

#include <unistd.h>

#include <algorithm>
#include <stdexcept>

#include "socket/system_calls.hpp"
#include "weft/scheduler/blocking.hpp"

namespace weft::net {

std::string_view FilePart::read_into(std::span<char> buffer) {
  buffer = buffer.first(std::min<std::uint64_t>(size, buffer.size()));
  for (std::span<char> rest = buffer; !rest.empty();) {
    const ssize_t result = rarely_blocking([&] {
      return attempt(
          [&] { return pread(file, rest.data(), rest.size(), static_cast<off_t>(offset)); });
    });
    // No `std::system_error`, which is taken for a failure of the connection.
    if (result < 0) {
      throw std::runtime_error("reading the file: " +
                               std::system_category().message(static_cast<int>(-result)));
    }
    if (result == 0) throw std::runtime_error("the file shrank while it was being sent");
    rest = rest.subspan(result);
    offset += result;
    size -= result;
  }
  return {buffer.data(), buffer.size()};
}

}  // namespace weft::net
