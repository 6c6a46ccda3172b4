#pragma once

#include <array>
#include <optional>
#include <vector>

#include "analysis/critical_path.h"
#include "analysis/statistics.h"

namespace pqshake::analysis {

/// The serialization time, at the cell's rates, of the bytes delivered before a handshake ended.
struct ByteTimes {
  double payload_ms = 0;  // Counting TCP payload.
  double ip_ms = 0;       // Counting whole IP packets, those of TCP's own handshake too.
};

/// The input of `compute_cell_causes` for one sample.
struct SampleCauses {
  std::int64_t id = 0;
  Status status = Status::ok;
  TraceCoverage evidence = TraceCoverage::none;
  bool lost_a_packet = false;
  Duration connecting{};  // TCP's handshake, which is known even without a trace.
  Breakdown causes;
  ByteTimes bytes;
  bool is_time_unknown = false;
};

[[nodiscard]] SampleCauses compute_sample_causes(std::int64_t id, const Sample& sample, const Cell& cell);

/// A subset of a cell's samples, selected by rank. Timeouts and failures rank last, with their elapsed time.
enum class Slice : std::uint8_t {
  typical,  // The middle 2%.
  all,
  slowest_5,
  slowest_1,
};
inline constexpr std::array all_slices{Slice::typical, Slice::all, Slice::slowest_5, Slice::slowest_1};

[[nodiscard]] std::string_view get_key(Slice slice);
[[nodiscard]] std::string_view get_title(Slice slice);

struct SliceCauses {
  std::int64_t n = 0;
  std::int64_t unfinished = 0;
  Breakdown mean;
  Duration connecting{};
  std::int64_t example = 0;  // The ID of the sample whose causes are nearest to `mean`.
};

/// The statistics of one cell that depend on no other cell.
struct CellCauses {
  std::int64_t n = 0;
  std::int64_t untraced_count = 0;
  std::int64_t wire_only = 0;
  std::int64_t timeouts = 0;
  std::array<SliceCauses, all_slices.size()> slices{};
  std::array<Estimate, all_families.size()> family_means_ms{};
  Estimate mean_ms;
  std::int64_t slowest = 0;  // Its ID.

  // Shares of the traced samples. A sample that did not finish because of losses counts in both.
  Estimate delayed;
  Estimate delayed_over_a_second;

  Distribution times{std::vector<double>{}, 0};
  // Of the traced successes that lost no packet.
  Distribution loss_free_times{std::vector<double>{}, 0};
  ByteTimes loss_free_bytes;
  double loss_free_serialization_ms = 0;

  [[nodiscard]] const SliceCauses& operator[](Slice slice) const { return slices[static_cast<std::size_t>(slice)]; }
  [[nodiscard]] bool has_traces() const { return n > untraced_count; }
};

[[nodiscard]] CellCauses compute_cell_causes(const Cell& cell, std::vector<SampleCauses> samples);

}  // namespace pqshake::analysis
