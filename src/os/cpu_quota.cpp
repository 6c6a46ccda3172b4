#include "os/cpu_quota.h"

#include <algorithm>
#include <fstream>

#include "base/text.h"

namespace pqshake::os {
namespace {

namespace fs = std::filesystem;

/// "No limit" is `max` in v2's cpu.max, and -1 in v1's cpu.cfs_quota_us.
std::optional<double> read_cgroup_quota(const fs::path& directory) {
  double quota_us = 0;
  double period_us = 0;
  if (!(std::ifstream{directory / "cpu.max"} >> quota_us >> period_us)) {
    std::ifstream{directory / "cpu.cfs_quota_us"} >> quota_us;
    std::ifstream{directory / "cpu.cfs_period_us"} >> period_us;
  }
  return quota_us > 0 && period_us > 0 ? std::optional{quota_us / period_us} : std::nullopt;
}

}  // namespace

std::optional<double> read_cpu_quota(const fs::path& root) {
  std::optional<double> min_quota;
  std::ifstream memberships{root / "proc/self/cgroup"};
  // cgroups(7): each line is ID:CONTROLLERS:PATH, and v2's has no controllers.
  for (std::string line; std::getline(memberships, line);) {
    const auto fields = split_text(line, ':');
    if (fields.size() < 3 ||
        !(fields[1].empty() || std::ranges::contains(split_text(fields[1], ','), std::string_view{"cpu"})))
      continue;
    const fs::path mount_point = root / "sys/fs/cgroup" / (fields[1].empty() ? "" : "cpu");
    // A container may have its own cgroup at the mount point, while PATH is the host's name for it.
    for (fs::path group = fs::path{line.substr(line.find(':', line.find(':') + 1) + 1)}.relative_path();;
         group = group.parent_path()) {
      const auto quota = read_cgroup_quota(mount_point / group);
      if (quota && (!min_quota || quota < min_quota)) min_quota = quota;
      if (group.empty()) break;
    }
  }
  return min_quota;
}

}  // namespace pqshake::os
