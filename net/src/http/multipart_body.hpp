#pragma once

#include <deque>
#include <exception>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "http/multipart_parser.hpp"
#include "weft/http/part.hpp"
#include "weft/http/request_context.hpp"

namespace weft::http {

/// A request's multipart/form-data body, for `next_part` and `form` in any order. `form` reads no
/// further than it must, and keeps what it passes for `next_part`. That in turn keeps small fields
/// for `form`. For one task at a time. A `Rejection` is thrown again at each later call.
class MultipartBody final : private MultipartParser {
 public:
  static bool is_type_of(const Request& request) noexcept;

  /// Throws a `Rejection` for another type, or one without a boundary.
  explicit MultipartBody(RequestContext& context);

  std::optional<Part> next_part(const PartLimits& limits);
  /// As `Part::read` and `Part::body`.
  std::string_view read(std::size_t index);
  std::string read_rest(std::size_t index);
  /// The first `most` values of the parts of that name that are not files.
  std::vector<std::string> values(std::string_view name, std::size_t most);

 private:
  /// A part that the parser has begun.
  struct Entry {
    PartHead head;                          // Until `next_part` gives it away.
    std::optional<std::string> field_name;  // Empty for a file.
    std::string kept;
    std::size_t given = 0;  // How much of `kept` has been through `read`.
    bool has_gap = false;   // Whether `read` has given a piece without keeping it.
  };

  std::string_view next_piece() override;
  template <class Step>
  auto remembering_failure(Step step);
  bool begin_entry();
  void keep_rest_of_last();
  void keep(Entry& entry, std::string_view piece);
  void hold(std::size_t size);

  RequestContext& context_;
  PartLimits limits_;
  std::deque<Entry> entries_;  // The parser is in the last.
  std::size_t asked_for_ = 0;  // How many parts `next_part` has given, and one more at the end.
  std::size_t streamed_field_bytes_ = 0;
  std::size_t held_ = 0;
  net::Charge charge_;
  net::Charge rest_charge_;             // For what `read_rest` gave last.
  std::optional<std::uint64_t> reads_;  // The reader's count, while the parser has its piece.
  bool took_whole_body_ = false;
  std::exception_ptr failure_;
};

}  // namespace weft::http
