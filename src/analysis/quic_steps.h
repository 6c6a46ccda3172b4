#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "model/cell.h"
#include "model/trace.h"

namespace pqshake::analysis {

/// What a QUIC endpoint's step did for the cell's `until`. Only needed datagrams count: Retry packets, and those with
/// bytes that `until` waits for. Indices refer to the trace.
struct QuicStep {
  std::optional<std::uint32_t> previous;     // The side's step before this one.
  std::optional<std::uint32_t> input;        // The datagram that it read last, preferably one with new bytes.
  std::optional<std::uint32_t> last_output;  // The datagram that it sent last.
  bool has_read_retry = false;
  /// It produced needed data, as opposed to sending data that had waited or was lost.
  bool is_producer = false;
  SendLimit limit = SendLimit::none;  // As in the trace, but only while needed bytes are unsent.
  std::uint32_t sent_bytes = 0;       // Of the side's stream, up to and including this step.
  bool has_repaired_loss = false;     // The side has retransmitted after a loss, in this step or an earlier one.
};

struct QuicDatagram {
  bool is_needed = false;
  bool has_new_bytes = false;  // Needed bytes that had not been sent before.
  std::uint32_t step = 0;
  /// The needed datagram before it in its direction, and when the bottleneck had finished with all of those.
  std::optional<std::uint32_t> previous;
  Duration link_free{};
};

struct QuicSteps {
  std::vector<QuicStep> steps;          // One for each of the trace's.
  std::vector<QuicDatagram> datagrams;  // One for each of the trace's packets.
};

/// The trace's indices must be valid.
[[nodiscard]] QuicSteps summarize_quic_steps(const Trace& trace, Milestone until);

}  // namespace pqshake::analysis
