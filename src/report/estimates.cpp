#include "report/estimates.h"

#include <cmath>
#include <format>
#include <nlohmann/json.hpp>

#include "report/numbers.h"

namespace pqshake::report {

using analysis::Estimate;
using analysis::unbounded;

std::string format_ms_delta(double ms) {
  if (std::isnan(ms)) return "?";
  if (std::isinf(ms)) return ms > 0 ? "+∞" : "-∞";
  const double size = std::abs(ms);
  if (size < 0.005) return "0.00";
  return std::format(std::dynamic_format("{:+.{}f}"), ms, size < 10 ? 2 : size < 1000 ? 1 : 0);
}

std::string format_percentile_ms(double ms) { return ms == unbounded ? "timed out" : format_ms(ms); }

std::string format_delta_interval(const Estimate& ms) {
  return std::format("({} to {})", format_ms_delta(ms.low), format_ms_delta(ms.high));
}

std::string format_ms_interval(const Estimate& ms) {
  if (ms.high == unbounded) return std::format("({} or more)", format_ms(ms.low));
  return std::format("({}–{})", format_ms(ms.low), format_ms(ms.high));
}

std::string format_share_interval(const Estimate& share) {
  std::string low = format_share(share.low);
  low.pop_back();
  return std::format("({}–{})", low, format_share(share.high));
}

Json to_json(const Estimate& estimate) {
  return {{"value", estimate.value}, {"low", estimate.low}, {"high", estimate.high}};
}

}  // namespace pqshake::report
