// How often the 95% intervals of `explain` and `compare` hold the truth, on seeded clusters with time-outs.

#include <algorithm>
#include <format>
#include <print>

#include "analysis/synthetic.h"

int main() {
  constexpr int trials = 2000;
  std::map<std::string, std::string> lines;
  std::string heading;
  double least = 1;
  for (const std::size_t samples : {100, 500}) {
    for (const double loss : {0.001, 0.01, 0.05, 0.1}) {
      heading += std::format("{:>9}", std::format("{}@{:g}%", samples, 100 * loss));
      for (const auto& [name, share] : pqshake::analysis::measure_coverage(loss, samples, trials)) {
        lines[name] += std::format("{:>8.1f}%", 100 * share);
        least = std::min(least, share);
      }
    }
  }
  std::print("{:<20}{}\n", "samples@loss", heading);
  for (const auto& [name, line] : lines) std::print("{:<20}{}\n", name, line);
  std::print("least: {:.2f}% of {} trials\n", 100 * least, trials);
  return least >= 0.94 ? 0 : 1;
}
