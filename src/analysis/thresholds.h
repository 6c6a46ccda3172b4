#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "analysis/mtu_scan.h"
#include "analysis/round_trip_budget.h"
#include "model/cell.h"

namespace pqshake::analysis {

/// The segmentation of a handshake on one kind of path.
struct PathFit {
  std::string name;
  int mtu = 0;
  IpVersion ip = IpVersion::v4;
  bool completes = false;
  std::vector<FlightFit> flights;
  std::optional<RoundTripBudget> budget;  // With the longest signature. Empty for other hellos, or if it fails.
  bool operator==(const PathFit&) const = default;
};

/// The result of the MTU scans of one cell. In QUIC, datagrams fill each MTU of `range`, and on the paths they have the
/// size that the cell sets.
struct CellThresholds {
  Cell cell;
  MtuRange range;
  std::vector<FlightFit> flights;     // At `range.max`.
  std::vector<Threshold> thresholds;  // Those of one flight ascend by MTU.
  std::vector<MtuRange> failing_ranges;
  std::vector<PathFit> common_paths;
  PathFit own_path;                          // At the cell's own MTU.
  std::vector<CellThresholds> other_hellos;  // Of the ClientHello alone.
  std::size_t handshake_count = 0;
  bool operator==(const CellThresholds&) const = default;
};

/// The UDP payload of a QUIC datagram that fills `mtu`.
[[nodiscard]] int compute_datagram_bytes(int mtu, IpVersion ip);

[[nodiscard]] int get_max_hello_segments(const PathFit& path);

/// What each cell's handshake must meet at the cell's own MTU. An empty member is not checked.
struct Requirements {
  std::optional<int> max_hello_segments;
  std::optional<int> max_round_trips;
  std::optional<std::int64_t> min_spare_bytes;
  bool operator==(const Requirements&) const = default;
};

struct RequirementViolation {
  enum class Kind : std::uint8_t { handshake_fails, hello_segments, round_trips, spare_bytes };

  Kind kind;
  std::size_t result_index;
  const CellThresholds* scan;  // That result, or one of its other hellos.
  bool is_warning = false;     // It is one of the other hellos.
  Side side{};                 // Whose spare bytes are too few or unknown.
};

/// Returns the violations of the cells' own hellos or, if there are none, the warnings for their other hellos.
[[nodiscard]] std::vector<RequirementViolation> find_requirement_violations(std::span<const CellThresholds> results,
                                                                            const Requirements& requirements);

}  // namespace pqshake::analysis
