#pragma once

#include <optional>
#include <vector>

#include "analysis/causes.h"
#include "model/cell.h"
#include "model/sample.h"

namespace pqshake::analysis {

/// How much of a sample was seen.
enum class TraceCoverage : std::uint8_t {
  none,  // No trace: all of the time is unattributed.
  wire,  // External programs: a side's "CPU" is all the time from what it received to what it wrote.
  full,
};

struct Leg {
  Duration begin{};
  Duration end{};
  Cause cause = Cause::unattributed;
  std::optional<Side> at;  // Who was working or waiting. Empty while packets travel.
};

/// One packet's relevance to the handshake's time.
struct PacketRole {
  bool needed = false;            // It is a SYN or a Retry, or carries bytes that the cell's `until` waits for.
  bool critical = false;          // The critical path travels with it.
  std::optional<Cause> recovery;  // It was sent to repair or to probe for a loss.
};

struct CriticalPath {
  TraceCoverage evidence = TraceCoverage::none;
  std::vector<Leg> legs;  // End to end, in trace time: from the timer's origin, for the sample's total.
  Breakdown causes;
  std::vector<PacketRole> packets;  // One for each of the trace's. Empty without evidence.
};

/// Walks back from the end of the sample, be that its milestone, its deadline or its failure. A wait is charged only
/// with the time in which its side had nothing needed on the bottleneck and nothing left to compute for that flight.
[[nodiscard]] CriticalPath trace_critical_path(const Sample& sample, const Cell& cell);

}  // namespace pqshake::analysis
