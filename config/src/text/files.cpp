#include "text/files.hpp"

#include <iconv.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <system_error>

#include "text/fault.hpp"

namespace weft::config {
namespace {

struct Conversion {
  std::string utf8;  ///< Up to the first invalid byte.
  bool is_complete = false;
};

Conversion to_utf8(std::string bytes, const char* encoding) {
  iconv_t converter = iconv_open("UTF-8", encoding);
  if (converter == reinterpret_cast<iconv_t>(-1)) {
    throw std::system_error(errno, std::generic_category(), std::string("cannot read ") + encoding);
  }
  std::string utf8(2 * bytes.size(), '\0');
  char* input = bytes.data();
  char* output = utf8.data();
  std::size_t input_left = bytes.size();
  std::size_t output_left = utf8.size();
  iconv(converter, &input, &input_left, &output, &output_left);
  iconv_close(converter);
  utf8.resize(utf8.size() - output_left);
  return {std::move(utf8), input_left == 0};
}

// yaml-cpp does not end a line at a lone CR, so one comment would hide the rest of such a file.
std::string with_lf_line_ends(std::string_view text) {
  std::string result;
  char previous = '\0';
  for (const char byte : text) {
    if (byte != '\n' || previous != '\r') result += byte == '\r' ? '\n' : byte;
    previous = byte;
  }
  return result;
}

}  // namespace

std::string read_bytes(const std::filesystem::path& file, const std::string& place) {
  std::string bytes(max_file_bytes + 1, '\0');
  std::ifstream stream(file, std::ios::binary);
  stream.read(bytes.data(), std::ssize(bytes));
  if (stream.good()) throw Fault(place, "the file is larger than the limit of 1MiB");
  if (!stream.eof()) {
    throw Fault(place, "cannot read the file: " + std::generic_category().message(errno));
  }
  return bytes.substr(0, stream.gcount());
}

std::string decode_text(std::string_view bytes, const std::string& file) {
  const bool is_utf16 = bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF");
  if (bytes.starts_with(utf8_byte_order_mark)) bytes.remove_prefix(utf8_byte_order_mark.size());
  const Conversion conversion = to_utf8(std::string(bytes), is_utf16 ? "UTF-16" : "UTF-8");
  std::string text = with_lf_line_ends(conversion.utf8);

  const auto control = std::ranges::find_if(
      text, [](unsigned char byte) { return byte < ' ' && byte != '\n' && byte != '\t'; });
  if (conversion.is_complete && control == text.end()) return text;
  throw Fault(place_in(file, 1 + static_cast<int>(std::count(text.begin(), control, '\n'))),
              std::string(control == text.end() ? "this line has a byte of another encoding"
                                                : "this line has a control character") +
                  "; save the file as UTF-8 text");
}

bool is_utf8(std::string_view bytes) {
  // Every scalar is checked, and opening a converter costs more than parsing one.
  return std::ranges::all_of(bytes, [](unsigned char byte) { return byte < 0x80; }) ||
         to_utf8(std::string(bytes), "UTF-8").is_complete;
}

}  // namespace weft::config
