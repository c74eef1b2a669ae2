#pragma once

#include <filesystem>
#include <optional>

namespace weft::server {

/// Tells whether some process has a file open for writing.
///
/// The kernel knows, and says so by refusing a read lease, but only to the file's owner. Others
/// learn it from inotify: a file that was modified is being written until it is closed. Neither
/// sees a writer on another machine.
class WriterWatch {
 public:
  explicit WriterWatch(std::filesystem::path file);
  WriterWatch(const WriterWatch&) = delete;
  WriterWatch& operator=(const WriterWatch&) = delete;
  ~WriterWatch();

  /// Call it often, so that it keeps up with events and with swapped links.
  void follow();
  [[nodiscard]] bool has_writer();

 private:
  [[nodiscard]] std::optional<bool> ask_by_lease() const;
  void watch_target();
  void replace_watch(int& watch, const std::filesystem::path& path) const;

  const std::filesystem::path file_;
  const int inotify_;
  std::filesystem::path target_;  // `file_` with its links resolved.
  int folder_watch_ = -1;         // Sees a new file from its first write on.
  int file_watch_ = -1;           // Sees writes through another path, as to a bind mount.
  bool modified_since_close_ = false;
};

}  // namespace weft::server
