// What a request asks for: `/a/b?c`, `http://host/a/b?c` or `*`.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace weft::http {

/// Its views last until the text changes.
class Target {
 public:
  Target() = default;
  Target(const Target&) = delete;
  Target& operator=(const Target&) = delete;

  /// As it came. Fill it, then call `parse`.
  [[nodiscard]] std::string& text() noexcept { return text_; }
  [[nodiscard]] std::string_view text() const noexcept { return text_; }

  /// Throws a `Rejection` for a bad escape, a NUL or a dot segment. Programs disagree on what
  /// those mean, so a proxy's rule for one path could otherwise be dodged with another.
  void parse();

  /// Empty unless the target is a whole URL.
  [[nodiscard]] std::string_view authority() const noexcept { return authority_; }
  [[nodiscard]] std::string_view encoded_path() const noexcept { return encoded_path_; }
  [[nodiscard]] std::string_view path() const noexcept { return path_; }
  /// The decoded parts of `path` between slashes. An escaped slash does not part them.
  [[nodiscard]] std::span<const std::string_view> segments() const noexcept { return segments_; }
  /// Still encoded, and without its `?`.
  [[nodiscard]] std::string_view query() const noexcept { return query_; }

  [[nodiscard]] std::size_t memory() const noexcept {
    return text_.capacity() + decoded_.capacity() + segments_.capacity() * sizeof(std::string_view);
  }
  /// Empties it, and frees storage that is larger than most targets need.
  void recycle() noexcept;

 private:
  std::string_view take_authority(std::string_view url);
  void decode_segments();

  std::string text_;
  std::string decoded_;
  std::string_view authority_;
  std::string_view encoded_path_;
  std::string_view path_;
  std::string_view query_;
  std::vector<std::string_view> segments_;
};

}  // namespace weft::http
