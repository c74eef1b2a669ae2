#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "handlers/folder.hpp"
#include "weft/http/headers.hpp"

namespace weft::server {

/// A file such as `app.js.br`, beside `app.js`.
struct Precompressed {
  OpenFile file;
  std::string_view coding;
};

/// The one that the request weighs highest, among those that are not older than `original`.
std::optional<Precompressed> find_precompressed(Folder& folder, const std::string& name,
                                                const OpenFile& original, const Headers& request);

}  // namespace weft::server
