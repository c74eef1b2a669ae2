// The ways of replying beyond plain bytes: compressed, from a file, and in another protocol.
#include <unistd.h>

#include <algorithm>
#include <stdexcept>
#include <system_error>

#include "socket/system_calls.hpp"
#include "weft/http/exchange.hpp"
#include "weft/http/gzip.hpp"
#include "weft/scheduler/blocking.hpp"
#include "weft/scheduler/cancellation.hpp"

namespace weft::http {
namespace {

bool is_compressible(std::string_view content_type) {
  std::string type(media_type(content_type));
  std::ranges::transform(type, type.begin(), to_lower);
  constexpr std::array<std::string_view, 8> endings{"json",  "xml",  "/javascript", "yaml",
                                                    "/wasm", "/ttf", "/otf",        "/bmp"};
  return !type.starts_with("application/grpc") &&
         (type.starts_with("text/") ||
          std::ranges::any_of(endings, [&](std::string_view end) { return type.ends_with(end); }));
}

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

void Exchange::start_compressing(bool whole) {
  constexpr std::uint64_t least_worthwhile = 256;
  Headers& headers = response.headers_;
  const int status = response.status_;
  if (!is_compressible(response.content_type()) || headers.contains("Content-Encoding") ||
      headers.has_token("Cache-Control", "no-transform")) {
    return;
  }
  if (!headers.has_token("Vary", "Accept-Encoding")) headers.add("Vary", "Accept-Encoding");
  const std::optional<std::uint64_t> declared =
      parse_number<std::uint64_t>(headers.get("Content-Length").value_or(""));
  const bool has_body_here = whole && (head.method != "HEAD" || !response.body_.empty());
  const std::uint64_t size = has_body_here ? response.body_.size() : declared.value_or(UINT64_MAX);
  if (status == 204 || status == 205 || status == 206 || status == 304 || size < least_worthwhile ||
      !accepts_gzip(head.headers))
    return;

  gzip_ = std::make_unique<Gzip>();
  headers.add("Content-Encoding", "gzip");
  headers.remove("Content-Length");
  headers.remove("Accept-Ranges");
  if (const auto etag = headers.get("ETag"); etag && etag->starts_with('"'))
    headers.set("ETag", "W/" + std::string(*etag));
  if (!has_body_here) return;
  const std::string plain = std::exchange(response.body_, {});
  std::exchange(gzip_, nullptr)->add(plain, true, response.body_);
}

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

void Exchange::switch_protocols(std::string_view protocol) {
  if (head.protocol != "HTTP/1.1" || response.started_)
    throw std::logic_error("only HTTP/1.1 can switch protocols, and only before its reply");
  response.header("Upgrade", protocol);
  response.status_ = 101;
  response.started_ = reply_has_body_ = true;
  reply_length_.reset();
  expect_stream();
  on_disconnect(OnDisconnect::cancel);
  write({});
}

}  // namespace weft::http
