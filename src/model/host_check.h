#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>

namespace pqshake {

/// The result of one of the checks of `doctor`.
struct HostCheck {
  enum class CheckStatus : std::uint8_t { ok, warning, failed };

  std::string name;
  CheckStatus status = CheckStatus::ok;
  std::string detail;  // What was found, and the remedy unless `status` is ok. It may have several lines.
};

[[nodiscard]] inline bool has_failed_check(std::span<const HostCheck> checks) {
  return std::ranges::contains(checks, HostCheck::CheckStatus::failed, &HostCheck::status);
}

}  // namespace pqshake
