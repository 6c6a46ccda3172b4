// Divides every sample of a results file, and checks the causes against what is known without the trace.
// Usage: explain_attribution RESULTS, for full handshakes without jitter, retry or response.

#include <algorithm>
#include <format>
#include <print>
#include <span>

#include "analysis/critical_path.h"
#include "store/results_file.h"

namespace {

using namespace pqshake;
using namespace std::chrono_literals;
using analysis::Cause;

constexpr Duration tolerance = 100us;

struct Audit {
  std::int64_t samples = 0;
  Duration largest_gap{};
  analysis::Breakdown all;
  std::map<std::string_view, std::vector<std::int64_t>> broken;  // IDs, by the rule that they break.

  void add(const StoredSample& row, const Cell& cell) {
    const Sample& sample = row.sample;
    const analysis::Breakdown causes = analysis::trace_critical_path(sample, cell).causes;
    ++samples;
    largest_gap = std::max(largest_gap, std::chrono::abs(causes.get_total() - sample.total));
    for (const Cause cause : analysis::all_causes) all[cause] += causes[cause];
    if (sample.status != Status::ok) return;

    const auto check = [&](std::string_view rule, bool holds) {
      auto& ids = broken[rule];
      if (!holds) ids.push_back(row.id);
    };
    const bool lost = row.facts.drops[Direction::up] > 0 || row.facts.drops[Direction::down] > 0;
    check("propagation is two round trips",
          std::chrono::abs(causes[Cause::propagation] - 2 * cell.path.rtt) <= tolerance);
    check("no more client CPU than was used", causes[Cause::client_cpu] <= sample.cpu[Side::client] + tolerance);
    check("no more server CPU than was used", causes[Cause::server_cpu] <= sample.cpu[Side::server] + tolerance);
    check("no recovery without a lost packet", lost || causes.get_loss_time() == 0ms);
    check("the SYN timer is what connecting took beyond a round trip, or more",
          causes[Cause::syn_timer] + tolerance >= sample.connected.value_or(0ms) - cell.path.rtt);
  }
};

}  // namespace

int main(int count, char** arguments) {
  if (count != 2) return 2;
  const store::ResultsFile results{std::span{arguments, 2}[1]};
  Audit audit;
  for (std::uint32_t cell = 0; cell < results.get_cells().size(); ++cell) {
    results.for_each_sample(cell, Traces::load, [&](const auto& row) { audit.add(row, results.get_cell(cell)); });
  }
  std::print("{} samples; causes and total differ by at most {} ms\n", audit.samples, to_ms(audit.largest_gap));
  for (const Cause cause : analysis::all_causes) {
    std::print("{:>9.4f}%  {}\n", 100 * to_ms(audit.all[cause]) / to_ms(audit.all.get_total()), get_title(cause));
  }
  for (const auto& [rule, ids] : audit.broken) {
    std::print("{}: {} exceptions{}\n", rule, ids.size(), ids.empty() ? "" : std::format(", such as {}", ids.front()));
  }
  return audit.largest_gap <= tolerance && audit.all[Cause::unattributed] < audit.all.get_total() / 100 ? 0 : 1;
}
