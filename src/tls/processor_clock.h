#pragma once

#include <cstddef>

#include "model/cell.h"
#include "tls/in_memory.h"

namespace pqshake::tls {

/// Converts the CPU time of one side's steps on this host to the time under that side's `CpuModel`.
///
/// A factor scales the measured time. A profile replaces it: each write and milestone has a fixed offset in the
/// profile's time, so neither cold caches nor this host's drift affect the result. A turn's first write comes when the
/// profile says, and later ones are spaced in the same proportions as on this host.
class ProcessorClock {
 public:
  /// `reference_turns` gives each turn's outputs and their times, as measured on this host.
  ProcessorClock(const CpuModel& model, const TimedTurns& reference_turns)
      : model_{model}, reference_turns_{reference_turns} {}

  /// Whether the model can be slower than this host, so that a write must be delayed.
  [[nodiscard]] bool may_be_slower() const { return model_.factor > 1 || !model_.turns.empty(); }

  /// The time of a write or milestone. Both times count from the start of the step.
  [[nodiscard]] Duration record_output(Duration measured);
  /// Returns the step's modelled duration.
  [[nodiscard]] Duration end_step(Duration measured, Progress progress);

 private:
  [[nodiscard]] TurnCost get_turn_cost(std::size_t turn) const;
  /// The time of the turn's next output, or of its end, from its start.
  [[nodiscard]] Duration compute_next_output_time() const;
  void advance_to(Duration time_in_turn);
  void end_turn();

  const CpuModel& model_;
  const TimedTurns& reference_turns_;
  std::size_t turn_index_ = 0;
  std::size_t output_count_ = 0;  // Of this turn.
  Duration time_in_turn_{};
  Duration time_in_step_{};
  Duration measured_at_output_{};
};

}  // namespace pqshake::tls
