#include "analysis/thresholds.h"

#include <algorithm>

#include "protocol/packet.h"

namespace pqshake::analysis {

int compute_datagram_bytes(int mtu, IpVersion ip) {
  return mtu - static_cast<int>(protocol::get_ip_header_bytes(ip) + protocol::udp_header_bytes);
}

int get_max_hello_segments(const PathFit& path) {
  int max_segments = 0;
  for (const FlightFit& flight : path.flights) max_segments = std::max(max_segments, flight.hello_segments);
  return max_segments;
}

std::vector<RequirementViolation> find_requirement_violations(std::span<const CellThresholds> results,
                                                              const Requirements& requirements) {
  using enum RequirementViolation::Kind;
  if (requirements == Requirements{}) return {};
  const auto has_too_many_segments = [&](const PathFit& path) {
    return requirements.max_hello_segments && get_max_hello_segments(path) > *requirements.max_hello_segments;
  };
  std::vector<RequirementViolation> errors;
  std::vector<RequirementViolation> warnings;
  for (std::size_t index = 0; index < results.size(); ++index) {
    const CellThresholds& result = results[index];
    for (const CellThresholds& other : result.other_hellos) {
      if (!other.own_path.completes || has_too_many_segments(other.own_path))
        warnings.push_back({other.own_path.completes ? hello_segments : handshake_fails, index, &other, true});
    }
    if (!result.own_path.completes) {
      errors.push_back({handshake_fails, index, &result});
      continue;
    }
    if (has_too_many_segments(result.own_path)) errors.push_back({hello_segments, index, &result});
    const RoundTripBudget budget = result.own_path.budget.value_or(RoundTripBudget{});
    if (requirements.max_round_trips && budget.round_trips > *requirements.max_round_trips)
      errors.push_back({round_trips, index, &result});
    for (const Side side : {Side::server, Side::client}) {
      if (budget.spare_bytes[side].value_or(0) < requirements.min_spare_bytes.value_or(0))
        errors.push_back({spare_bytes, index, &result, false, side});
    }
  }
  return errors.empty() ? warnings : errors;
}

}  // namespace pqshake::analysis
