#pragma once

#include <optional>
#include <vector>

#include "model/cell.h"
#include "model/sample.h"

namespace pqshake::analysis {

/// What is known about Nagle's algorithm in external programs.
struct NagleEvidence {
  /// For each packet of the trace, since when Nagle's algorithm had held it. Empty if the send queues were not polled.
  std::vector<std::optional<Duration>> hold_times;
};

struct InferredTrace {
  Trace trace;
  NagleEvidence nagle;
  /// Set if the milestone is the departure of this packet, and it had waited in the send queue.
  std::optional<std::uint32_t> final_packet_index;
};

/// Adds the steps and writes that the packets and send queue events of external programs imply. Data counts as
/// written when it was first seen, in the queue or on the wire, and the time since its sender's last input as work.
[[nodiscard]] InferredTrace infer_steps_from_wire(const Sample& sample, Milestone until);

/// The side that notices a milestone.
[[nodiscard]] constexpr Side get_observing_side(Milestone milestone) {
  return milestone == Milestone::server_done ? Side::server : Side::client;
}

}  // namespace pqshake::analysis
