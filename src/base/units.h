#pragma once

#include <chrono>
#include <compare>
#include <cstdint>

namespace pqshake {

using Duration = std::chrono::nanoseconds;
using Instant = std::chrono::steady_clock::time_point;

[[nodiscard]] constexpr double to_ms(Duration time) { return std::chrono::duration<double, std::milli>{time}.count(); }
[[nodiscard]] constexpr double to_seconds(Duration time) { return std::chrono::duration<double>{time}.count(); }
[[nodiscard]] constexpr Duration from_ms(double ms) {
  return std::chrono::round<Duration>(std::chrono::duration<double, std::milli>{ms});
}
[[nodiscard]] constexpr Duration scale_duration(Duration time, double factor) {
  return std::chrono::round<Duration>(time * factor);
}

struct Rate {
  std::int64_t bits_per_second;  // Validated positive when parsed.
  auto operator<=>(const Rate&) const = default;
};

struct Probability {
  double value = 0;  // From 0 to 1.
  auto operator<=>(const Probability&) const = default;
};

[[nodiscard]] constexpr Duration compute_serialization_time(std::int64_t bytes, Rate rate) {
  return Duration{std::chrono::seconds{bytes * 8}} / rate.bits_per_second;
}

}  // namespace pqshake
