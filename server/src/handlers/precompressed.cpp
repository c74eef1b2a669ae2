#include "handlers/precompressed.hpp"

#include <algorithm>
#include <array>

#include "weft/http/compression.hpp"
#include "weft/http/error.hpp"

namespace weft::server {
namespace {

// Some compressors give their output the original's time, cut to whole seconds.
bool is_older(const timespec& copy, const timespec& original) noexcept {
  if (copy.tv_sec != original.tv_sec) return copy.tv_sec < original.tv_sec;
  return copy.tv_nsec != 0 && copy.tv_nsec < original.tv_nsec;
}

std::optional<OpenFile> find_readable(Folder& folder, const std::string& name) {
  try {
    return folder.find(name);
  } catch (const Error&) {
    return std::nullopt;  // The original is open, and will do.
  }
}

}  // namespace

std::optional<Precompressed> find_precompressed(Folder& folder, const std::string& name,
                                                const OpenFile& original, const Headers& request) {
  struct Candidate {
    std::string_view coding;
    const char* extension;
    double weight = 0;
  };
  // Among equal weights the first wins, so the one that is usually smallest leads.
  std::array<Candidate, 3> candidates{{{"br", ".br"}, {"zstd", ".zst"}, {"gzip", ".gz"}}};
  for (Candidate& candidate : candidates)
    candidate.weight = http::weight_of_coding(request, candidate.coding);
  const double plain = http::weight_of(request, "Accept-Encoding", "identity").value_or(0);
  for (;;) {
    Candidate& best = *std::ranges::max_element(candidates, {}, &Candidate::weight);
    if (best.weight <= 0 || best.weight < plain) return std::nullopt;
    std::optional<OpenFile> file = find_readable(folder, name + best.extension);
    if (file && S_ISREG(file->status.st_mode) &&
        !is_older(file->status.st_mtim, original.status.st_mtim))
      return Precompressed{std::move(*file), best.coding};
    best.weight = 0;
  }
}

}  // namespace weft::server
