// What the process's container allows it.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace weft::detail {

/// The cgroups, v1 or v2, that one controller holds this process in.
class Cgroups {
 public:
  /// `root` is put before every path, so that tests can bring their own /proc and /sys.
  explicit Cgroups(std::string_view controller, const std::string& root = "");

  /// The smallest quota on the way up, in CPUs. Needs the "cpu" controller.
  [[nodiscard]] std::optional<double> cpu_quota() const;
  /// The largest share of a limit that is in use, less the page cache, which the kernel can drop.
  /// Empty without a limit. Needs the "memory" controller.
  [[nodiscard]] std::optional<double> memory_in_use() const;
  /// The smallest on the way up, in bytes.
  [[nodiscard]] std::optional<double> memory_limit() const;

 private:
  std::vector<std::string> folders_;  // Its own cgroup and each visible one above.
};

/// The smaller of `affinity` and the quota rounded up, where a quota counts as at least 2.
unsigned choose_procs(unsigned affinity, std::optional<double> quota);

}  // namespace weft::detail
