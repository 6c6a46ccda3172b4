#include "model/turn_cost.h"

#include <format>

#include "base/text.h"
#include "model/values.h"

namespace pqshake {

Duration sum_costs(const TurnCosts& turns) {
  Duration total{};
  for (const TurnCost& turn : turns) total += turn.get_total();
  return total;
}

TurnCost parse_turn_cost(std::string_view text) {
  constexpr Duration max_time = std::chrono::seconds{120};
  const std::vector<std::string_view> parts = split_text(text, '+');
  if (parts.size() > 2) {
    throw InputError{std::format("{} has more than two times: write one, or two as in 1ms+250us", quote_text(text))};
  }
  const TurnCost turn{parse_duration(parts.front()), parts.size() == 2 ? parse_duration(parts.back()) : Duration{}};
  if (turn.rest > max_time - turn.lead) throw InputError{std::format("a turn takes at most {}", to_text(max_time))};
  return turn;
}

std::string to_text(TurnCost turn) {
  return to_text(turn.lead) + (turn.rest > Duration{} ? "+" + to_text(turn.rest) : "");
}

}  // namespace pqshake
