// The recovery that `drops` and `explain` name, against the kernel's TcpExt counters.

#include <format>
#include <print>

#include "analysis/ladder.h"
#include "plan/plan.h"
#include "workflow/drop_map.h"
#include "workflow/recovery_counts.h"

namespace {

using namespace pqshake;

std::vector<Cell> cells_at(const std::string& loss) {
  return plan::make_plan(
             {.flags = {{"group", "X25519MLKEM768,hqc3"}, {"rtt", "50ms"}, {"loss", loss}, {"samples", "1000"}}})
      .cells;
}

/// Whether the kernel counted just the kinds that the map names.
bool names_the_same(const analysis::Drop& drop, const RecoveryCounts::Counts& kernel) {
  using enum analysis::Cause;
  const std::map<std::string, analysis::Cause> causes{
      {"syn", syn_timer}, {"probe", tail_loss_probe}, {"fast", fast_retransmit}, {"rto", rto}};
  return std::ranges::all_of(kernel, [&](const auto& entry) {
    return (entry.second > 0) == (std::ranges::count(drop.recovery, causes.at(entry.first)) > 0);
  });
}

}  // namespace

int main() {
  int cases = 0;
  int agreed = 0;
  for (const analysis::DropMap& map : workflow::measure_drop_maps(cells_at("0"))) {
    for (const analysis::Drop& drop : map.drops) {
      // One run for each, so that the counters are this handshake's alone.
      const auto [explained, kernel] = count_recoveries(std::array{workflow::drop_trial(map.cell, drop.packet, 1)});
      const bool agrees = explained == kernel && names_the_same(drop, kernel);
      ++cases;
      agreed += agrees ? 1 : 0;
      std::print("{:<15}{:<5}{:>2} {:<37}{} {}\n", map.cell.handshake.shares.front(),
                 analysis::get_key(drop.packet.direction), drop.packet.index, drop.abbreviated, kernel,
                 agrees ? "agrees" : std::format("DIFFERS from {}", explained));
    }
  }
  std::print("{} of {} single drops agree\n", agreed, cases);

  // No single drop leads to an RTO.
  const auto [explained, kernel] = count_recoveries(cells_at("10%"));
  std::print("2,000 handshakes at 10% loss\n  explain {}\n  kernel  {}\n", explained, kernel);
  return agreed == cases ? 0 : 1;
}
