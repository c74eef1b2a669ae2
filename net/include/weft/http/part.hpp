// One field or file of a multipart/form-data body. `Request::next_part` gives them.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

#include "weft/http/headers.hpp"

namespace weft {
namespace http {
class MultipartBody;

/// What comes before a part's content.
struct PartHead {
  std::string name;
  std::string filename;
  std::string sent_filename;
  bool is_file = false;
  Headers headers;
};
}  // namespace http

/// A body that goes over one of these gets 413. Its size is limited by the route's `max_body_size`.
struct PartLimits {
  std::size_t max_parts = 1000;
  /// For the headers of each part.
  std::size_t max_header_size = std::size_t{16} << 10U;
};

/// Its content can be read until the next part is asked for, and not after the handler returns.
class Part {
 public:
  /// The name of the form's field.
  [[nodiscard]] const std::string& name() const noexcept { return head_.name; }
  /// Also true for a file input that was left empty, whose `filename` is empty.
  [[nodiscard]] bool is_file() const noexcept { return head_.is_file; }
  /// Without its folders, so it has no `/` and is never `.` or `..`. It may be empty.
  [[nodiscard]] const std::string& filename() const noexcept { return head_.filename; }
  /// With any folders, such as `../a`. Never use it as a path unchecked.
  [[nodiscard]] const std::string& sent_filename() const noexcept { return head_.sent_filename; }
  /// What the client claims, or else `text/plain`.
  [[nodiscard]] std::string_view content_type() const noexcept {
    return head_.headers.get("Content-Type").value_or("text/plain");
  }
  [[nodiscard]] const Headers& headers() const noexcept { return head_.headers; }

  /// Waits for the next piece of the content, which lasts until more of the request is read. Empty
  /// at the end. Throws `std::logic_error` once a later part has been asked for.
  std::string_view read();
  /// Waits for all of the content that `read` has not taken.
  std::string body();

 private:
  friend class http::MultipartBody;

  Part(http::MultipartBody& source, std::size_t index, http::PartHead head) noexcept
      : source_(&source), index_(index), head_(std::move(head)) {}

  http::MultipartBody* source_;
  std::size_t index_;
  http::PartHead head_;
};

}  // namespace weft
