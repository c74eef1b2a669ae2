// Multipart bodies, and the base64 of gRPC-Web's text.
#include "grpc/base64.hpp"
#include "http/multipart_parser.hpp"
#include "http/part_head.hpp"
#include "rpc/base64_decoder.hpp"
#include "targets.hpp"
#include "weft/http/rejection.hpp"

namespace weft::fuzz {
namespace {

class MultipartPieces final : public http::MultipartParser {
 public:
  explicit MultipartPieces(std::vector<std::string_view> pieces)
      : MultipartParser("b"), pieces_(std::move(pieces)) {}

  /// Each part's head and content, and then the status of a refusal.
  std::vector<std::string> all() {
    std::vector<std::string> found;
    try {
      while (const std::optional<std::string> lines = next_head(most_head)) {
        require(lines->size() <= most_head, "no head is over the limit");
        const std::string filename = http::parse_part_head(*lines).filename;
        require(filename.find_first_of(std::string("/\0", 2)) == std::string::npos &&
                    filename != "." && filename != "..",
                "a file name stays in its folder");
        std::string content;
        for (std::string_view piece; !(piece = read_content()).empty();) content += piece;
        require(content.find("\r\n--b\r\n") == std::string::npos, "no delimiter is missed");
        found.insert(found.end(), {*lines, content});
      }
    } catch (const http::Rejection& rejection) {
      found.push_back(std::to_string(rejection.status()));
    }
    return found;
  }

 private:
  static constexpr std::size_t most_head = 200;

  std::string_view next_piece() override {
    if (taken_ == pieces_.size()) return {};
    const std::string_view piece = pieces_[taken_++];
    current_ = std::vector<char>(piece.begin(), piece.end());  // So that ASan sees its ends.
    return {current_.data(), current_.size()};
  }

  std::vector<std::string_view> pieces_;
  std::size_t taken_ = 0;
  std::vector<char> current_;
};

void check_multipart(std::string_view input) {
  require(MultipartPieces({input}).all() == MultipartPieces(in_pieces(input, input.back())).all(),
          "how the bytes are split makes no difference");
  try {
    require(!http::multipart_boundary(input).empty(), "a boundary is not empty");
  } catch (const http::Rejection&) {
    // Refusing is allowed.
  }
  if (input.find("--b") != std::string_view::npos) return;
  const std::string head = "Content-Disposition: form-data\r\n";
  const std::string body = "--b\r\n" + head + "\r\n" + std::string(input) + "\r\n--b--";
  require(
      MultipartPieces(in_pieces(body, input.back())).all() == std::vector{head, std::string(input)},
      "any content reads back");
}

void check_base64(std::string_view input) {
  std::string text;
  for (const std::string_view frame : in_pieces(input, input.front()))
    text += rpc::to_padded_base64(frame);
  rpc::Base64Decoder decoder;
  std::string bytes;
  for (const std::string_view piece : in_pieces(text, input.back()))
    require(decoder.add(piece, bytes), "base64 is accepted");
  require(bytes == input, "padded frames read back, however they are split");
  bytes.clear();
  if (rpc::Base64Decoder().add(input, bytes))
    require(bytes.size() <= input.size() * 3 / 4, "four letters make three bytes");
}

}  // namespace

Target multipart() {
  const std::string start = "--b\r\nContent-Disposition: form-data; ";
  return {check_multipart,
          {start + "name=\"a\"\r\n\r\n1\r\n--bc\r\n" + start + "name=b\r\n\r\n--b--\r\n",
           "x\r\n" + start + "filename=\"C:\\a\\\"%22\"\r\nA: b\r\n\r\n\r\r\n--b-\r\n--b--y",
           start + "filename*=UTF-8''a%2F..\r\n\r\n\r\n--b \t\r\n\r\n",
           "multipart/form-data; a=b; boundary=\"c d\""}};
}

Target base64() { return {check_base64, {"AAAAAAM=CgF6\r\n-_+/"}}; }

}  // namespace weft::fuzz
