#include "system/cgroup.hpp"

#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <sstream>

#include "weft/scheduler/machine.hpp"

namespace weft::detail {
namespace {

bool lists(const std::string& comma_separated, std::string_view name) {
  std::istringstream items(comma_separated);
  for (std::string item; getline(items, item, ',');) {
    if (item == name) return true;
  }
  return false;
}

struct Membership {
  std::string path;
  bool v1 = false;
};

// Lines are "id:controllers:path". A v1 hierarchy with the controller wins over the v2 one.
std::optional<Membership> find_membership(std::string_view controller, const std::string& root) {
  std::optional<Membership> found;
  std::ifstream file(root + "/proc/self/cgroup");
  std::string id;
  std::string controllers;
  std::string path;
  while (getline(file, id, ':') && getline(file, controllers, ':') && getline(file, path)) {
    if (lists(controllers, controller)) return Membership{path, true};
    if (id == "0") found = Membership{path, false};
  }
  return found;
}

struct Mount {
  std::string cgroup;  // The cgroup that is seen at `point`.
  std::string point;
  std::string type;
  std::string options;
};

Mount parse_mount(const std::string& line) {
  Mount mount;
  std::istringstream fields(line);
  std::string skipped;
  fields >> skipped >> skipped >> skipped >> mount.cgroup >> mount.point;
  while (fields >> skipped && skipped != "-") {
  }
  fields >> mount.type >> skipped >> mount.options;
  if (mount.cgroup == "/") mount.cgroup.clear();
  return mount;
}

// Without a limit, v2 has "max", which does not read as a number, and v1 has -1.
std::optional<double> quota_of(const std::string& folder) {
  double quota = 0;
  double period = 0;
  if (!(std::ifstream(folder + "/cpu.max") >> quota >> period)) {
    std::ifstream(folder + "/cpu.cfs_quota_us") >> quota;
    std::ifstream(folder + "/cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0) return std::nullopt;
  return quota / period;
}

std::optional<double> memory_limit_of(const std::string& folder) {
  constexpr double unlimited_in_v1 = 0x1p62;
  double smallest = unlimited_in_v1;
  // Above memory.high the kernel throttles the process, which is as good as a limit.
  for (const char* name : {"/memory.max", "/memory.high", "/memory.limit_in_bytes"}) {
    double limit = 0;
    if (std::ifstream(folder + name) >> limit && limit > 0) smallest = std::min(smallest, limit);
  }
  return smallest < unlimited_in_v1 ? std::optional(smallest) : std::nullopt;
}

std::optional<double> memory_in_use_of(const std::string& folder) {
  const double limit = memory_limit_of(folder).value_or(0);
  if (limit == 0) return std::nullopt;
  double used = 0;
  const bool v2 = static_cast<bool>(std::ifstream(folder + "/memory.current") >> used);
  if (!v2) std::ifstream(folder + "/memory.usage_in_bytes") >> used;
  std::ifstream details(folder + "/memory.stat");
  std::string name;
  const std::string prefix = v2 ? "" : "total_";
  for (double bytes = 0; details >> name >> bytes;) {
    if (name == prefix + "inactive_file" || name == prefix + "active_file") used -= bytes;
  }
  return std::max(used, 0.0) / limit;
}

}  // namespace

Cgroups::Cgroups(std::string_view controller, const std::string& root) {
  const std::optional<Membership> membership = find_membership(controller, root);
  if (!membership) return;
  std::ifstream mounts(root + "/proc/self/mountinfo");
  for (std::string line; getline(mounts, line);) {
    const Mount mount = parse_mount(line);
    const bool right_hierarchy = membership->v1
                                     ? mount.type == "cgroup" && lists(mount.options, controller)
                                     : mount.type == "cgroup2";
    if (!right_hierarchy || !(membership->path + "/").starts_with(mount.cgroup + "/")) continue;
    std::string below = membership->path.substr(mount.cgroup.size());
    for (; below.size() > 1; below.erase(below.rfind('/'))) {
      folders_.push_back((root + mount.point).append(below));
    }
    folders_.push_back(root + mount.point);
    return;
  }
}

std::optional<double> Cgroups::cpu_quota() const {
  std::optional<double> smallest;
  for (const std::string& folder : folders_) {
    const std::optional<double> quota = quota_of(folder);
    if (quota && (!smallest || *quota < *smallest)) smallest = quota;
  }
  return smallest;
}

std::optional<double> Cgroups::memory_in_use() const {
  std::optional<double> largest;
  for (const std::string& folder : folders_) largest = std::max(largest, memory_in_use_of(folder));
  return largest;
}

std::optional<double> Cgroups::memory_limit() const {
  std::optional<double> smallest;
  for (const std::string& folder : folders_) {
    const std::optional<double> limit = memory_limit_of(folder);
    if (limit && (!smallest || *limit < *smallest)) smallest = limit;
  }
  return smallest;
}

unsigned choose_procs(unsigned affinity, std::optional<double> quota) {
  if (!quota) return affinity;
  return static_cast<unsigned>(std::min<double>(affinity, std::max(2.0, std::ceil(*quota))));
}

}  // namespace weft::detail

std::uint64_t weft::memory_limit() {
  const auto machine = static_cast<double>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  return static_cast<std::uint64_t>(
      std::min(machine, detail::Cgroups("memory").memory_limit().value_or(machine)));
}
