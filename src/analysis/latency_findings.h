#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "analysis/explanation.h"
#include "analysis/setting_effects.h"

// What the samples of a run show. Each finding is a value that report/ puts into words. Unless a comment says
// otherwise, `cell` is the cell that shows the effect most strongly.

namespace pqshake::analysis {

namespace finding {

/// An extra round trip, or a refusal by the path, in the typical handshake of some cells.
struct ExtraWait {
  Cause cause;
  std::uint32_t cell;
  std::int64_t cell_count;
  double cost_ms;
  bool is_lower_bound;  // Some typical handshakes did not finish.
};

/// The measured cost of bytes on a rate-limited link, and the estimates.
struct BottleneckCost {
  std::uint32_t cell;
  ByteCost cost;
  bool is_over_baseline;  // Otherwise it is over the same cell without a rate limit.
};

/// Loss raises the tail but not the median.
struct TailAmplification {
  std::uint32_t cell;
  std::int64_t cell_count;
  std::int64_t lossy_cell_count;
  PerPercentile<Estimate> factors;
};

/// The recovery mechanism that costs the slowest 1% of all cells most.
struct DominantRecovery {
  Cause cause;
  double share;  // Of all time attributed to loss.
};

/// Losses delay a cell's handshakes more often than its baseline's.
struct LossExposure {
  std::uint32_t cell;
  double delayed_share;
  double baseline_delayed_share;
};

struct Timeouts {
  std::uint32_t cell;
  std::int64_t cell_timeout_count;
  std::int64_t cell_sample_count;
  std::int64_t timeout_count;
  std::int64_t sample_count;
  std::optional<Cause> dominant_cause;  // Of the cell's slowest 1%. Empty without traces.
};

/// The slowest typical handshake. It is reported only if no two cells can be compared.
struct TypicalHandshake {
  std::uint32_t cell;
  double total_ms;
  bool is_unfinished;
  Cause dominant_cause;
  double dominant_share;
};

/// The server's flight that needs no extra round trip, and comes closest to needing one.
struct WindowHeadroom {
  std::uint32_t cell;
  std::int64_t flight_bytes;
  int spare_bytes;
};

/// The greatest MTU below which a handshake needs another round trip.
using MtuThreshold = RoundTripThreshold;

struct ReplayedCrypto {
  std::int64_t cell_count;
};
/// As `list_modelled_algorithms` names them.
struct ModelledAlgorithms {
  std::set<std::string> names;
};
struct NoSamples {};
struct UntracedSamples {
  std::int64_t sample_count;
};
/// Samples whose CPU time is inferred from packets.
struct WireOnlySamples {
  std::int64_t sample_count;
};

}  // namespace finding

using LatencyFinding =
    std::variant<finding::SettingEffect, finding::AbsentEffect, finding::ExtraWait, finding::BottleneckCost,
                 finding::TailAmplification, finding::DominantRecovery, finding::LossExposure, finding::Timeouts,
                 finding::TypicalHandshake, finding::WindowHeadroom, finding::MtuThreshold, finding::ReplayedCrypto,
                 finding::ModelledAlgorithms, finding::NoSamples, finding::UntracedSamples, finding::WireOnlySamples>;

/// The findings about the selected cells, for every document: the effects of settings with the largest first, the
/// settings without one, and then what those leave unsaid. The last part omits cells with modelled CPU time, unless
/// there are no others.
[[nodiscard]] std::vector<LatencyFinding> select_findings(const RunHeader& header, const Explanation& explanation);

/// A sample whose ladder diagram illustrates the findings.
struct ExampleSample {
  enum class Reason : std::uint8_t { typical, window_stall, byte_time, slowest_5, slowest_1, unfinished };

  std::int64_t id;
  std::uint32_t cell;
  Reason reason;
};

/// At most one for each reason, and no sample twice.
[[nodiscard]] std::vector<ExampleSample> select_example_samples(const Explanation& explanation);

}  // namespace pqshake::analysis
