#include "weft/http/gzip.hpp"

#define ZLIB_CONST
#include <zlib.h>

#include <array>
#include <new>

#include "weft/http/syntax.hpp"
#include "weft/scheduler/task.hpp"

namespace weft::http {
namespace {

constexpr std::size_t step_size = 16 * 1024;

/// Runs `step` once on the front of `input`, and appends what it makes. Returns zlib's code.
template <class Step>
int pump(z_stream& zlib, std::string_view& input, std::string& out, Step step) {
  std::array<char, step_size> made;
  const auto offered = static_cast<uInt>(std::min(input.size(), step_size));
  zlib.next_in = reinterpret_cast<const Bytef*>(input.data());
  zlib.avail_in = offered;
  zlib.next_out = reinterpret_cast<Bytef*>(made.data());
  zlib.avail_out = made.size();
  const int result = step(offered == input.size());
  input.remove_prefix(offered - zlib.avail_in);
  out.append(made.data(), made.size() - zlib.avail_out);
  checkpoint();
  return result;
}

}  // namespace

bool accepts_gzip(const Headers& request) {
  bool accepts_any = false;
  for (std::string_view list : request.get_all("Accept-Encoding")) {
    while (!list.empty()) {
      std::string_view weight = take_until(list, ',');
      const std::string_view coding = trimmed(take_until(weight, ';'));
      take_until(weight, '=');
      const bool accepted = parse_number<double>(trimmed(weight)).value_or(1) > 0;
      if (iequals(coding, "gzip")) return accepted;
      if (coding == "*") accepts_any = accepted;
    }
  }
  return accepts_any;
}

Gzip::Gzip() : zlib_(std::make_unique<z_stream>()) {
  constexpr int level = 4;  // Most of the gain of the usual 6, in about half the time.
  constexpr int gzip_window = MAX_WBITS + 16;
  if (deflateInit2(zlib_.get(), level, Z_DEFLATED, gzip_window, 8, Z_DEFAULT_STRATEGY) != Z_OK)
    throw std::bad_alloc();
}

Gzip::~Gzip() { deflateEnd(zlib_.get()); }

void Gzip::add(std::string_view piece, bool last, std::string& out) {
  const int at_end = last ? Z_FINISH : Z_SYNC_FLUSH;
  do {
    pump(*zlib_, piece, out,
         [&](bool is_all) { return deflate(zlib_.get(), is_all ? at_end : Z_NO_FLUSH); });
  } while (!piece.empty() || zlib_->avail_out == 0);
}

Inflated gunzip(std::string_view compressed, std::size_t limit, std::string& out) {
  constexpr int either_header = MAX_WBITS + 32;
  z_stream zlib{};
  if (inflateInit2(&zlib, either_header) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, decltype(&inflateEnd)> ended(&zlib, inflateEnd);
  for (;;) {
    const int result =
        pump(zlib, compressed, out, [&](bool) { return inflate(&zlib, Z_NO_FLUSH); });
    if (out.size() > limit) return Inflated::too_large;
    if (result == Z_STREAM_END && compressed.empty()) return Inflated::whole;
    if (result == Z_STREAM_END ? inflateReset(&zlib) != Z_OK : result != Z_OK)
      return Inflated::corrupt;
  }
}

}  // namespace weft::http
