// What tells one version of a file from another. Its size and mtime cannot, since reproducible
// builds pin the mtime. Its ctime can, but differs between replicas.
#pragma once

#include <span>
#include <string_view>

#include "handlers/open_file.hpp"

namespace weft::server {

/// A strong tag, with its quotes: a hash of the content up to 4 MiB, and above that the ctime.
std::string_view etag_of(const OpenFile& file, std::span<char, 56> text);

/// False if a reproducible build has pinned the mtime, so that other content has had the same one.
bool is_dated_by_last_change(const OpenFile& file) noexcept;

}  // namespace weft::server
