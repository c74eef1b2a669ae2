// What openat2 does with RESOLVE_BENEATH, for where a seccomp filter or an old kernel denies it.
#pragma once

#include <string>

#include "handlers/open_file.hpp"

namespace weft::server {

struct Walk {
  OpenFile file{-1};
  int error = 0;     // An `errno`, if there is no file.
  std::string path;  // From the folder to the file, with no link in it.
};

/// Opens one name at a time, and never lets the kernel follow a link or `..`. So a link that is
/// swapped in meanwhile cannot lead out of the folder.
Walk walk_beneath(const OpenFile& folder, std::string path, int flags);

}  // namespace weft::server
