#include "tls/processor_clock.h"

#include <algorithm>
#include <utility>

namespace pqshake::tls {
namespace {

// A shorter step has only stored part of a message. The cryptography that it waits for cannot start yet.
constexpr Duration min_cryptography_time = std::chrono::microseconds{20};

double compute_ratio(Duration part, Duration whole) {
  return to_seconds(part) / to_seconds(std::max(whole, Duration{1}));
}

}  // namespace

// A turn that the profile omits has the same slowdown, relative to this host, as the profile's last turn.
TurnCost ProcessorClock::get_turn_cost(std::size_t turn) const {
  if (turn < model_.turns.size()) return model_.turns[turn];
  const double slowdown =
      compute_ratio(model_.turns.back().get_total(), reference_turns_[model_.turns.size() - 1].total);
  const TurnCost reference = reference_turns_[turn].get_cost();
  return {scale_duration(reference.lead, slowdown), scale_duration(reference.rest, slowdown)};
}

Duration ProcessorClock::compute_next_output_time() const {
  const TurnCost modelled = get_turn_cost(turn_index_);
  const TimedTurn& reference = reference_turns_[turn_index_];
  if (output_count_ == reference.outputs.size()) return modelled.get_total();
  const TurnCost measured = reference.get_cost();
  return modelled.lead +
         scale_duration(modelled.rest, compute_ratio(reference.outputs[output_count_] - measured.lead, measured.rest));
}

void ProcessorClock::advance_to(Duration time_in_turn) {
  time_in_step_ += time_in_turn - std::exchange(time_in_turn_, time_in_turn);
}

void ProcessorClock::end_turn() {
  advance_to(get_turn_cost(turn_index_++).get_total());
  output_count_ = 0;
  time_in_turn_ = {};
}

Duration ProcessorClock::record_output(Duration measured) {
  if (model_.turns.empty()) return scale_duration(measured, model_.factor);
  measured_at_output_ = measured;
  while (turn_index_ < reference_turns_.size() && output_count_ == reference_turns_[turn_index_].outputs.size())
    end_turn();
  if (turn_index_ < reference_turns_.size()) {
    advance_to(compute_next_output_time());
    ++output_count_;
  }
  return time_in_step_;
}

Duration ProcessorClock::end_step(Duration measured, Progress progress) {
  if (model_.turns.empty()) return scale_duration(measured, model_.factor);
  const Duration time_since_output = measured - std::exchange(measured_at_output_, {});
  if (progress == Progress::done) {
    while (turn_index_ < reference_turns_.size()) end_turn();
  } else if (turn_index_ < reference_turns_.size()) {
    const TimedTurn& reference = reference_turns_[turn_index_];
    if (output_count_ > 0 && output_count_ == reference.outputs.size()) {
      end_turn();
    } else if (output_count_ > 0 || time_since_output >= min_cryptography_time) {
      // Work on a partly received flight overlaps the wait for the rest.
      advance_to(std::min(
          compute_next_output_time(),
          time_in_turn_ + scale_duration(time_since_output,
                                         compute_ratio(get_turn_cost(turn_index_).get_total(), reference.total))));
    }
  }
  return std::exchange(time_in_step_, {});
}

}  // namespace pqshake::tls
