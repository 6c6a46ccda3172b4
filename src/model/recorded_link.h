#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/units.h"

// mahimahi's trace format: each line has a time in whole milliseconds at which the link can deliver 1500 bytes. The
// trace repeats after its last time.

namespace pqshake {

inline constexpr std::int64_t delivery_opportunity_bytes = 1500;

/// Skips blank lines. Throws `InputError`, which names the line.
[[nodiscard]] std::shared_ptr<const std::vector<Duration>> parse_delivery_times(std::string_view text);

[[nodiscard]] std::string format_delivery_times(std::span<const Duration> times);

/// The period, the mean rate and a checksum, which tells traces apart.
[[nodiscard]] std::string describe_delivery_times(std::span<const Duration> times);

}  // namespace pqshake
