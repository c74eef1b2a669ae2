#include "system/standard_error.hpp"

#include <sys/uio.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <string>
#include <thread>

namespace weft::detail {

// Not through stderr's FILE, whose lock a blocked writer would hold against exit().
void print_line(std::string_view message) noexcept {
  const auto piece = [](std::string_view text) {
    return iovec{const_cast<char*>(text.data()), text.size()};
  };
  const std::array line{piece("weft: "), piece(message), piece("\n")};
  [[maybe_unused]] const ssize_t written = writev(STDERR_FILENO, line.data(), line.size());
}

void print_line_in_background(std::string_view message) noexcept {
  constexpr unsigned most_pending = 4;
  static std::atomic<unsigned> pending{0};
  try {
    if (++pending <= most_pending) {
      return std::thread([line = std::string(message)] {
               print_line(line);
               --pending;
             })
          .detach();
    }
  } catch (const std::exception&) {
    // There is no thread or no memory for it.
  }
  --pending;
}

}  // namespace weft::detail
