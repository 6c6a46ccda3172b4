#include "report/numbers.h"

#include <algorithm>
#include <cmath>
#include <format>

namespace pqshake::report {

std::string format_count(std::int64_t count) {
  return count < 1000 ? std::to_string(count) : std::format("{},{:03}", format_count(count / 1000), count % 1000);
}

std::string format_count(std::int64_t count, std::string_view noun) {
  return std::format("{} {}{}", format_count(count), noun, count == 1 ? "" : "s");
}

std::string format_ms(double ms) {
  if (std::isnan(ms)) return "unknown";
  const double magnitude = std::abs(ms);
  return std::format(std::dynamic_format("{:.{}f}"), ms,
                     magnitude < 1      ? 3
                     : magnitude < 100  ? 2
                     : magnitude < 1000 ? 1
                                        : 0);
}

std::string format_share(double share) {
  if (share == 0 || share >= 1) return std::format("{:.0f}%", share * 100);
  const double distance_percent = std::min(share, 1 - share) * 100;
  const int decimals =
      distance_percent >= 10 ? 0 : std::max(1, static_cast<int>(std::ceil(-std::log10(distance_percent) - 1e-9)));
  return std::format(std::dynamic_format("{:.{}f}%"), share * 100, decimals);
}

std::string format_rough_duration(Duration time) {
  const std::int64_t seconds = std::chrono::round<std::chrono::seconds>(time).count();
  if (seconds < 10) return std::format("{:.1f} s", to_seconds(time));
  if (seconds < 120) return std::format("{} s", seconds);
  if (seconds < 3600) return std::format("{} min {} s", seconds / 60, seconds % 60);
  return std::format("{:.1f} h", to_seconds(time) / 3600);
}

}  // namespace pqshake::report
