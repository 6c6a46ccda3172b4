#pragma once

#include <optional>
#include <span>
#include <vector>

#include "analysis/cell_causes.h"
#include "analysis/ladder.h"
#include "analysis/summary.h"
#include "model/results.h"

namespace pqshake::analysis {

/// What a cell adds to the mean time of its baseline. The families' values sum to the total's. A handshake that did
/// not finish counts up to its deadline or failure.
struct AddedTime {
  std::uint32_t baseline = 0;
  Estimate total_ms;
  std::array<Estimate, all_families.size()> families_ms{};
  bool has_unfinished = false;  // Some samples of either cell did not finish.

  [[nodiscard]] const Estimate& operator[](CauseFamily family) const {
    return families_ms[static_cast<std::size_t>(family)];
  }
};

/// The estimated and the measured time that a cell adds to `from_cell`.
struct ByteCost {
  ByteTimes estimated;
  Estimate measured_ms;  // A difference of medians.
  std::uint32_t from_cell = 0;
};

/// The cost of a rate limit for the handshakes that lose no packet.
struct Serialization {
  ByteTimes estimated;
  double on_critical_path_ms = 0;
  std::optional<ByteCost> over_unlimited;  // If the file has the same cell without a rate.
  std::optional<ByteCost> over_baseline;
};

/// The ratio of each percentile of a lossy cell to that without loss.
struct Amplification {
  std::optional<std::uint32_t> lossless;  // Empty: the file has none, and the cell's own loss-free samples are used.
  PerPercentile<Estimate> factors;
};

/// The data that one successful handshake needed up to its `until`, without retransmissions.
struct NeededData {
  PerDirection<std::int64_t> bytes;
  PerDirection<std::int64_t> packets;
  std::optional<int> spare_server_bytes;  // As in `RoundTripBudget`.
};

struct ExplainedCell {
  CellCauses causes;
  std::optional<NeededData> data;
  std::optional<AddedTime> added;
  std::optional<Serialization> serialization;
  std::optional<Amplification> amplification;
};

/// Compares each cell with its baseline, and with the otherwise equal cells without loss and without a rate limit.
/// `baselines` is as `find_baseline_cells` returns it, which is the default.
[[nodiscard]] std::vector<ExplainedCell> explain_cells(std::span<const Cell> cells, std::vector<CellCauses> causes,
                                                       std::vector<std::uint32_t> baselines = {});

/// Below `mtu`, the handshake of `cell` needs one more round trip.
struct RoundTripThreshold {
  std::uint32_t cell;
  int mtu;
};

/// The input of findings.
struct Explanation {
  std::vector<std::uint32_t> selected_cells;  // The indices of the cells to report, ascending.
  std::vector<ExplainedCell> cells;           // One for each formal cell.
  Summary summary;
  std::vector<RoundTripThreshold> thresholds;  // From the file's survey, if it has one.
};

/// It reads every trace once. `summary` gives the selected cells and their baselines. Each `CellCauses::times` is of
/// its metric, and all else is of `total_ms`.
[[nodiscard]] Explanation explain_results(const Results& results, Summary summary);

struct SampleExplanation {
  StoredSample row;
  CriticalPath path;
  std::vector<Arrow> arrows;
};

[[nodiscard]] SampleExplanation explain_sample(const Results& results, StoredSample row);

}  // namespace pqshake::analysis
