#pragma once

#include <optional>
#include <vector>

#include "analysis/causes.h"
#include "analysis/wire_steps.h"
#include "model/cell.h"
#include "model/trace.h"

namespace pqshake::analysis {

/// Why a packet left its sender when it did, and no sooner.
struct Departure {
  /// It is a SYN, or carries bytes that the cell's `until` waits for. The other members of a packet that is not
  /// needed are unset, apart from `recovery`.
  bool needed = false;
  /// Set if TCP sent it to repair or to probe for a loss.
  std::optional<Cause> recovery;
  /// Set if its transmission was redundant: the receiver had these bytes, or a hop refused them.
  std::optional<Cause> wasted_on;

  /// The needed packet before it in its direction, and when the bottleneck had finished with all of those.
  std::optional<std::uint32_t> previous;
  Duration link_free{};

  /// The wait from `link_free` until it was sent has up to three parts, in this order.
  Duration stall{};  // What slow start would have cost without any loss.
  Cause waited_for = Cause::unattributed;
  Duration delayed_ack{};
};

/// The state of a sender where the trace ends.
struct FinalSenderState {
  /// The timer that it is waiting for, if bytes that are needed were lost or are still unsent.
  std::optional<Cause> timer;
  /// What remains of the current window's `Departure::stall`.
  Duration stall{};
};

struct Departures {
  std::vector<Departure> packets;  // One for each of the trace's.
  PerDirection<FinalSenderState> final_states;
};

/// The trace's indices must be valid. `nagle` is null for our own endpoints, which follow the cell's `nodelay`.
[[nodiscard]] Departures explain_departures(const Trace& trace, const Cell& cell, const NagleEvidence* nagle = nullptr);

}  // namespace pqshake::analysis
