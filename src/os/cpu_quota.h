#pragma once

#include <filesystem>
#include <optional>

namespace pqshake::os {

/// The lowest CPU bandwidth limit on this process's cgroup and its ancestors, in cores, for cgroup v1 and v2.
/// Empty if there is none. `root` is prefixed to /proc and /sys.
[[nodiscard]] std::optional<double> read_cpu_quota(const std::filesystem::path& root = "/");

}  // namespace pqshake::os
