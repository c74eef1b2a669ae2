// Paths, ranges, dates, gRPC's frames and its status fields, without a socket.
#include <google/protobuf/empty.pb.h>

#include "handlers/conditions.hpp"
#include "rpc/connect_error.hpp"
#include "rpc/framing.hpp"
#include "targets.hpp"
#include "weft/grpc/fields.hpp"
#include "weft/http/gzip.hpp"
#include "weft/http/rejection.hpp"
#include "weft/http/syntax.hpp"
#include "weft/http/target.hpp"
#include "weft/rpc.hpp"
#include "weft/rpc/wire_protocol.hpp"

namespace weft::fuzz {
namespace {

/// Lines of `name: value`, less those that no codec would let through.
Headers fields_in(std::string_view text) {
  Headers fields;
  while (!text.empty()) {
    std::string_view value = http::take_until(text, '\n');
    const std::string_view name = http::take_until(value, ':');
    if (http::is_token(name) && http::is_field_value(value)) fields.add(name, value);
  }
  return fields;
}

void check_path(std::string_view text) {
  http::Target target;
  target.text() = text;
  try {
    target.parse();
  } catch (const http::Rejection&) {
    return;
  }
  const std::string path = std::string(target.path()) + '/';
  require(path.starts_with('/') || path == "*/", "a path is absolute");
  require(path.find("/../") == std::string::npos && path.find("/./") == std::string::npos,
          "no dot segment passes");
}

class Pieces final : public rpc::FrameReader {
 public:
  explicit Pieces(std::vector<std::string_view> pieces)
      : FrameReader(limit, net::Charge()), pieces_(std::move(pieces)) {}

  /// The messages, and then the code that ended them.
  std::vector<std::string> all() {
    std::vector<std::string> found;
    try {
      // It keeps every field as an unknown one.
      for (google::protobuf::Empty message; read_frame(message, "gzip");)
        found.push_back(message.SerializeAsString());
    } catch (const Error& error) {
      found.emplace_back(name_of(error.code()));
    }
    for (const std::string& message : found)
      require(message.size() <= limit, "no message is over the limit");
    return found;
  }

 private:
  static constexpr std::size_t limit = 500;

  std::string_view next_piece() override {
    return taken_ < pieces_.size() ? pieces_[taken_++] : "";
  }

  std::vector<std::string_view> pieces_;
  std::size_t taken_ = 0;
};

void check_status_fields(const Headers& fields) {
  try {
    const Error error = rpc::grpc_error(fields);
    Headers written;
    rpc::add_grpc_status(error, written);
    const Error again = rpc::grpc_error(written);
    require(again.code() == error.code() && again.details.size() == error.details.size(),
            "a status reads back");
    rpc::connect_error(error);
    for (const auto* protocol : {&rpc::WireProtocol::grpc(), &rpc::WireProtocol::connect()}) {
      require(protocol->timeout(fields).value_or(Duration()) >= Duration(), "no timeout overflows");
    }
    rpc::find_metadata(fields, "a-bin");
  } catch (const Error&) {
    // Refusing is allowed.
  }
}

}  // namespace

Target paths() {
  return {[](std::string_view input) {
            check_path(http::take_until(input, '\n'));
            for (const std::uint64_t size : {0, 1, 1000}) {
              const server::Selection chosen =
                  server::select_bytes(fields_in(input), {"\"v\"", 784111777, size});
              require(chosen.offset <= size && chosen.size <= size - chosen.offset,
                      "a range is inside the file");
              require(chosen.status != 206 || chosen.size > 0, "a part is not empty");
            }
          },
          {"/a/%2e.%2f/b?c\nRange: bytes=1-5\nIf-Range: \"v\"",
           "http://a:1/.b\nRange: bytes=-5\nIf-None-Match: W/\"w\", \"x\"",
           "*\nIf-Modified-Since: Sun, 06 Nov 1994 08:49:37 GMT\nIf-Match: *\nIf-Unmodified-Since: "
           "Sun Nov  6 08:49:37 1994"}};
}

Target frames() {
  std::string zipped;
  http::Gzip().add("\x0A\x64" + std::string(100, 'a'), true, zipped);
  return {[](std::string_view input) {
            require(Pieces({input}).all() == Pieces(in_pieces(input, input.back())).all(),
                    "how the bytes are split makes no difference");
            check_status_fields(fields_in(input));
          },
          {std::string{0, 0, 0, 0, 3, 10, 1, 'a', 0, 0, 0, 0, 0},
           std::string{1, 0, 0, 0, static_cast<char>(zipped.size())} + zipped,
           "grpc-status: 5\ngrpc-message: a%20%C3%A9\ngrpc-status-details-bin: "
           "GggKA2EvYhIBYw\ngrpc-timeout: 9H\nconnect-timeout-ms: 1\na-bin: q6s="}};
}

}  // namespace weft::fuzz
