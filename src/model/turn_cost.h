#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/units.h"

namespace pqshake {

/// Processor time of one side's turn, which ends with a flight written, or with that side's last work.
struct TurnCost {
  Duration lead{};  // Until its first write or milestone.
  Duration rest{};  // The peer can work meanwhile, as on a certificate that left before the signature was made.

  [[nodiscard]] Duration get_total() const { return lead + rest; }
  bool operator==(const TurnCost&) const = default;
};

using TurnCosts = std::vector<TurnCost>;

[[nodiscard]] Duration sum_costs(const TurnCosts& turns);

/// `LEAD` or `LEAD+REST`. Throws `InputError`.
[[nodiscard]] TurnCost parse_turn_cost(std::string_view text);
[[nodiscard]] std::string to_text(TurnCost turn);

}  // namespace pqshake
