#include "handlers/path_walk.hpp"

#include <fcntl.h>

#include <climits>
#include <vector>

#include "weft/scheduler/errno.hpp"

namespace weft::server {
namespace {

constexpr int most_links = 40;  // As in the kernel.

/// The folders that have been entered. `..` goes back to one that is still open.
class Trail {
 public:
  explicit Trail(const OpenFile& root) noexcept : root_(root) {}

  [[nodiscard]] int folder() const noexcept {
    return (steps_.empty() ? root_ : steps_.back().folder).descriptor();
  }

  void enter(OpenFile folder, std::string name) {
    if (name != ".") steps_.push_back({std::move(folder), std::move(name)});
  }

  /// False at the root.
  bool leave() noexcept {
    if (steps_.empty()) return false;
    steps_.pop_back();
    return true;
  }

  [[nodiscard]] std::string path_to(const std::string& name) const {
    std::string path;
    for (const Step& step : steps_) (path += step.name) += '/';
    return path + name;
  }

 private:
  struct Step {
    OpenFile folder;
    std::string name;
  };

  const OpenFile& root_;
  std::vector<Step> steps_;
};

/// Removes the first name from `path`. A `/` at the end counts as `/.`, so it demands a folder.
std::string take_name(std::string& path) {
  std::string name = path.substr(0, path.find('/'));
  const bool has_slash = name.size() < path.size();
  path.erase(0, path.find_first_not_of('/', name.size()));
  if (has_slash && path.empty()) path = ".";
  return name.empty() ? "." : name;
}

/// Puts the target of the link `name`, which failed to open with `error`, in front of `path`.
/// Returns 0, or the error that ends the walk.
int expand_link(int folder, const std::string& name, int error, std::string& path) {
  if (error != ELOOP && error != ENOTDIR) return error;
  std::string target(PATH_MAX, '\0');
  const ssize_t size = readlinkat(folder, name.c_str(), target.data(), target.size());
  if (size <= 0) return error;
  target.resize(size);
  path.insert(0, path.empty() ? target : target + '/');
  return 0;
}

}  // namespace

Walk walk_beneath(const OpenFile& folder, std::string path, int flags) {
  if (path.size() >= PATH_MAX) return {.error = ENAMETOOLONG};
  Trail trail(folder);
  for (int links = 0; links <= most_links;) {
    if (path.starts_with('/')) return {.error = EXDEV};
    std::string name = take_name(path);
    if (name == "..") {
      if (!trail.leave()) return {.error = EXDEV};
      name = ".";
    }
    const int mode = path.empty() ? flags : O_PATH | O_DIRECTORY | O_CLOEXEC;
    OpenFile opened(openat(trail.folder(), name.c_str(), mode | O_NOFOLLOW));
    if (opened.descriptor() < 0) {
      if (const int error = expand_link(trail.folder(), name, errno, path)) return {.error = error};
      ++links;
    } else if (path.empty()) {
      return {.file = std::move(opened), .path = trail.path_to(name)};
    } else {
      trail.enter(std::move(opened), std::move(name));
    }
  }
  return {.error = ELOOP};
}

}  // namespace weft::server
