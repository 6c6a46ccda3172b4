#include "analysis/advice.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <ranges>

#include "base/groups.h"

namespace pqshake::analysis {
namespace {

// A gain below either bound is not worth a change to a server.
constexpr double min_relevant_gain_ms = 1;
constexpr double min_relevant_gain_share = 0.02;
// A gain that is not relevant is negligible if its interval stays within this multiple of those bounds.
constexpr double max_negligible_ratio = 2.5;
// A change that gains this share of the best gain is as good, so the drawbacks decide.
constexpr double min_equivalent_share = 0.85;

Gain::Verdict classify_gain(const Gain& gain, double base_p50_ms) {
  const double relevant_ms =
      std::max(min_relevant_gain_ms, std::isfinite(base_p50_ms) ? min_relevant_gain_share * base_p50_ms : 0);
  const auto is_gain = [&](const Estimate& ms) { return ms.low > 0 && ms.value >= relevant_ms; };
  // The median of a mix describes one path only, so the mean counts as well.
  if (is_gain(negate_estimate(gain.p50_ms)) || is_gain(negate_estimate(gain.mean_ms))) return Gain::Verdict::harms;
  if (is_gain(gain.p50_ms) || is_gain(gain.mean_ms)) return Gain::Verdict::helps;
  const double bound_ms = max_negligible_ratio * relevant_ms;
  const bool is_small = gain.p50_ms.low > -bound_ms && gain.p50_ms.high < bound_ms;
  return is_small ? Gain::Verdict::negligible : Gain::Verdict::within_noise;
}

bool is_helpful_recommendation(const MitigationResult& mitigation) {
  return mitigation.gain.verdict == Gain::Verdict::helps &&
         std::ranges::all_of(mitigation.changes, &Change::is_recommendable);
}

/// Least for the change that costs the least. A combination has the drawbacks of all its parts.
std::ptrdiff_t rank_drawback(const MitigationResult& mitigation) {
  using enum Change::Kind;
  static constexpr std::array order{without_root, nodelay, compression, initial_window, smaller_chain};
  if (mitigation.changes.size() > 1) return std::ssize(order);
  return std::ranges::find(order, mitigation.changes.front().kind) - order.begin();
}

}  // namespace

Estimate AdviceMeasurement::estimate_percentile(double fraction) const {
  return Distribution{times_ms, to_ms(cell.timeout)}.estimate_percentile(fraction);
}

std::int64_t AdviceMeasurement::count_timeouts() const { return std::ranges::count(times_ms, unbounded); }

Gain estimate_gain(const AdviceMeasurement& changed, const AdviceMeasurement& base) {
  const IndexedTimes base_times{base.times_ms, base.cell};
  const TimeDifferences added = estimate_differences(IndexedTimes{changed.times_ms, changed.cell}, base_times);
  Gain gain{negate_estimate(added.percentiles_ms[0]), negate_estimate(added.percentiles_ms[1]),
            negate_estimate(added.mean_ms)};
  gain.verdict = classify_gain(gain, base_times.get_distribution().estimate_percentile(0.5).value);
  return gain;
}

bool Change::is_deployable() const { return kind != Kind::modelled_signatures && kind != Kind::merkle_certificate; }

bool Change::helps_first_visit() const { return kind != Kind::resumption && kind != Kind::address_token; }

bool Change::is_recommendable() const {
  return is_deployable() && helps_first_visit() && kind != Kind::without_intermediate && kind != Kind::without_stapling;
}

bool MitigationResult::is_deployable() const { return std::ranges::all_of(changes, &Change::is_deployable); }

Gain TransportAdvice::estimate_step_gain(Scenario scenario) const {
  return estimate_gain(get_scenario(scenario).measurement,
                       scenarios.at(static_cast<std::size_t>(scenario) - 1).measurement);
}

std::optional<std::int64_t> TransportAdvice::compute_excess_bytes() const {
  const ScenarioResult& before = get_scenario(Scenario::hybrid);
  const ScenarioResult& after = get_scenario(Scenario::pq_chain);
  if (!before.budget || !after.budget || after.budget->round_trips <= before.budget->round_trips) return std::nullopt;
  const std::optional<int> spare_bytes = before.budget->spare_bytes[Side::server];
  if (!spare_bytes || after.flight_bytes <= before.flight_bytes + *spare_bytes) return std::nullopt;
  return after.flight_bytes - before.flight_bytes - *spare_bytes;
}

const BusyPathTrial* TransportAdvice::find_busy_path_limit() const {
  const auto found = std::ranges::find_if(
      busy_path_trials, [](const BusyPathTrial& trial) { return trial.gain.verdict != Gain::Verdict::helps; });
  return found == busy_path_trials.end() ? nullptr : &*found;
}

bool is_hybrid_in_use(const ChainDescription& chain) {
  const Group* group = chain.server ? find_group(chain.server->group) : nullptr;
  return group && group->is_post_quantum();
}

void rank_mitigations(std::vector<MitigationResult>& mitigations) {
  std::ranges::stable_sort(mitigations, std::greater{}, [](const MitigationResult& mitigation) {
    const auto or_zero = [](double ms) { return std::isnan(ms) ? 0 : ms; };
    return std::pair{or_zero(mitigation.gain.p50_ms.value), or_zero(mitigation.gain.mean_ms.value)};
  });
}

std::vector<Change> select_combination(std::span<const MitigationResult> mitigations) {
  std::vector<Change> helpful;
  std::vector<Change> best;
  for (const MitigationResult& mitigation : mitigations) {
    const Change& change = mitigation.changes.front();
    if (mitigation.existing_gain || !change.is_deployable() || !change.helps_first_visit()) continue;
    if (is_helpful_recommendation(mitigation)) helpful.push_back(change);
    if (best.size() < 2 && !std::ranges::contains(best, change.key, &Change::key)) best.push_back(change);
  }
  if (helpful.size() >= 2) return helpful;
  return best.size() == 2 ? best : std::vector<Change>{};
}

const MitigationResult* select_recommendation(std::span<const MitigationResult> mitigations) {
  auto candidates = mitigations | std::views::filter(is_helpful_recommendation);
  if (candidates.empty()) return nullptr;
  const Gain& best = candidates.front().gain;
  auto equivalents = candidates | std::views::filter([&](const MitigationResult& mitigation) {
                       return mitigation.gain.p50_ms.value >= min_equivalent_share * best.p50_ms.value ||
                              mitigation.gain.mean_ms.value >= min_equivalent_share * best.mean_ms.value;
                     });
  const auto found = std::ranges::min_element(equivalents, {}, rank_drawback);
  return found == equivalents.end() ? &candidates.front() : &*found;
}

}  // namespace pqshake::analysis
