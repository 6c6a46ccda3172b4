#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <utility>

namespace pqshake {

/// How the host may have changed a sample's time. docs/method.md describes each.
enum class DisturbanceReason : std::uint8_t {
  late_packet,
  late_write,
  reordered_write,
  spurious_timer,
  slow_start_exit,
  missed_packet,
  stall,
};

/// As stored in a results file.
[[nodiscard]] constexpr std::string_view get_name(DisturbanceReason reason) {
  return std::array{"late-packet",   "late-write", "reordered-write", "spurious-timer", "slow-start-exit",
                    "missed-packet", "stall"}
      .at(std::to_underlying(reason));
}

}  // namespace pqshake
