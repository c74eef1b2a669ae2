// A reply whose body is in a file.
#include <unistd.h>

#include <algorithm>
#include <stdexcept>

#include "socket/system_calls.hpp"
#include "weft/http/exchange.hpp"
#include "weft/scheduler/blocking.hpp"
#include "weft/scheduler/cancellation.hpp"

namespace weft::http {
namespace {

void read_exactly(int file, std::uint64_t offset, std::string& into) {
  for (std::size_t got = 0; got < into.size();) {
    const ssize_t result = rarely_blocking([&] {
      return net::attempt([&] {
        return pread(file, into.data() + got, into.size() - got, static_cast<off_t>(offset + got));
      });
    });
    if (result < 0) net::throw_system_error("reading the file", static_cast<int>(-result));
    if (result == 0) throw std::runtime_error("the file shrank while it was being sent");
    got += result;
  }
}

}  // namespace

void Exchange::reply_with_file(int file, std::uint64_t offset, std::uint64_t size) {
  constexpr std::uint64_t most_copied = 16 * 1024;  // Below this, a second system call costs more.
  response.body_.clear();
  if (size <= most_copied && head.method != "HEAD") {
    response.body_.resize(size);
    return read_exactly(file, offset, response.body_);
  }
  response.header("Content-Length", std::to_string(size));
  if (head.method == "HEAD") return;
  start_reply(false);
  if (!gzip_ && can_send_files()) {
    head_sent_ = true;
    sent_ = size;
    if (!send_file(file, offset, size)) throw Cancelled();
    return;
  }
  for (std::string piece; size > 0; offset += piece.size(), size -= piece.size()) {
    piece.resize(std::min<std::uint64_t>(size, 64 * 1024));
    read_exactly(file, offset, piece);
    write(piece);
  }
}

}  // namespace weft::http
