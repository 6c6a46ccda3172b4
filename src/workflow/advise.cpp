#include "workflow/advise.h"

#include <algorithm>
#include <array>
#include <deque>
#include <format>
#include <ranges>

#include "analysis/traced.h"
#include "base/error.h"
#include "model/blocks.h"
#include "model/values.h"
#include "workflow/advice_cells.h"
#include "workflow/advice_sampler.h"
#include "workflow/anatomy.h"
#include "workflow/inputs.h"
#include "workflow/server_chain.h"
#include "workflow/sources.h"

namespace pqshake::workflow {
namespace {

using analysis::Change;
using analysis::MitigationResult;
using analysis::Scenario;
using analysis::ScenarioResult;
using plan::SettingTexts;

constexpr auto busy_queue_bytes = std::to_array<std::int64_t>({64'000, 32'000, 16'000, 8'000});

/// The measurements over one transport, in the order of their steps.
class TransportAdvisor {
 public:
  TransportAdvisor(const SettingTexts& completed, Transport transport, ChainDescription chain)
      : chain_{std::move(chain)} {
    advice_.transport = transport;
    for (const Scenario scenario : analysis::all_scenarios)
      scenario_settings_.push_back(make_scenario_settings(completed, transport, scenario, chain_));
  }

  /// One lossless handshake of each scenario gives its flight and round trips.
  void measure_budgets(tcp::EngineOptions options) {
    std::vector<Cell> wire_cells;
    for (auto [settings, scenario] : std::views::zip(scenario_settings_, advice_.scenarios)) {
      scenario.measurement.cell = make_single_cell(settings);
      wire_cells.push_back(make_anatomy_cell(scenario.measurement.cell));
    }
    for (const Sample& sample : measure_in_memory(wire_cells, options))
      store_budgets(sample, wire_cells[sample.cell], advice_.scenarios.at(sample.cell));
  }

  [[nodiscard]] const ScenarioResult& get_pq_chain() const { return advice_.get_scenario(Scenario::pq_chain); }

  /// Unless the user gave the setting.
  void set_default(const std::string& key, const std::string& text) {
    for (SettingTexts& settings : scenario_settings_) settings.insert({key, text});
  }

  void add_single_changes(AdviceSampler& sampler) {
    for (auto [settings, scenario] : std::views::zip(scenario_settings_, advice_.scenarios))
      sampler.add_cell(settings, scenario.measurement);
    const std::vector<Change> changes = list_changes(get_pq_chain(), scenario_settings_.back(), chain_);
    advice_.mitigations.reserve(changes.size() + 1);  // The sampler holds pointers into it.
    for (const Change& change : changes) {
      MitigationResult& mitigation = advice_.mitigations.emplace_back(std::vector{change});
      SettingTexts settings = apply_changes(scenario_settings_.back(), mitigation.changes);
      // With a change that the scenario already has, the question is what its absence would cost.
      if (change.kind == Change::Kind::nodelay && get_pq_chain().measurement.cell.tcp.nodelay) {
        settings[change.key] = "off";
        mitigation.existing_gain.emplace();
      }
      try {
        sampler.add_cell(settings, mitigation.measurement);
      } catch (const InputError& error) {
        advice_.mitigations.pop_back();
        advice_.refused_changes.push_back({change, error.what()});
      }
    }
  }

  void evaluate_single_changes() {
    const analysis::AdviceMeasurement& base = get_pq_chain().measurement;
    for (MitigationResult& mitigation : advice_.mitigations) {
      if (mitigation.existing_gain) {
        mitigation.existing_gain = analysis::estimate_gain(base, mitigation.measurement);
        mitigation.measurement = base;
        mitigation.gain = {.verdict = analysis::Gain::Verdict::negligible};
      } else {
        mitigation.gain = analysis::estimate_gain(mitigation.measurement, base);
      }
    }
    analysis::rank_mitigations(advice_.mitigations);
  }

  void add_combination(AdviceSampler& sampler) {
    const std::vector<Change> changes = analysis::select_combination(advice_.mitigations);
    if (changes.empty()) return;
    sampler.add_cell(apply_changes(scenario_settings_.back(), changes),
                     advice_.mitigations.emplace_back(changes).measurement);
  }

  void evaluate_combination() {
    MitigationResult& last = advice_.mitigations.back();
    if (last.changes.size() > 1) last.gain = analysis::estimate_gain(last.measurement, get_pq_chain().measurement);
    analysis::rank_mitigations(advice_.mitigations);
  }

  /// Adds the trials of the recommendation, unless those are measured already.
  void add_busy_path_trials(AdviceSampler& sampler) {
    const MitigationResult* recommendation = analysis::select_recommendation(advice_.mitigations);
    if (!recommendation || recommendation->changes == busy_path_changes_) return;
    busy_path_changes_ = recommendation->changes;
    advice_.busy_path_trials.resize(busy_queue_bytes.size());
    for (auto [queue_bytes, trial] : std::views::zip(busy_queue_bytes, advice_.busy_path_trials)) {
      const SettingTexts busy = add_busy_path(scenario_settings_.back(), get_pq_chain().measurement.cell, queue_bytes);
      trial.queue_bytes = queue_bytes;
      if (trial.base.times_ms.empty()) sampler.add_cell(busy, trial.base);
      sampler.add_cell(apply_changes(busy, busy_path_changes_), trial.changed);
    }
  }

  [[nodiscard]] analysis::TransportAdvice take_advice() {
    for (analysis::BusyPathTrial& trial : advice_.busy_path_trials)
      trial.gain = analysis::estimate_gain(trial.changed, trial.base);
    return std::move(advice_);
  }

 private:
  static void store_budgets(const Sample& sample, const Cell& cell, ScenarioResult& scenario) {
    if (sample.status != Status::ok) {
      throw Error{
          std::format("a handshake with these settings does not complete even without loss: {}\n"
                      "'pqshake anatomy' with the same settings shows where it stops.",
                      sample.reason)};
    }
    scenario.flight_bytes = analysis::find_message_end(sample.trace, Side::server, MessageKind::finished).value_or(0);
    scenario.budget = analysis::compute_round_trip_budget(sample, cell);
    if (cell.transport != Transport::tcp) return;
    const auto add_tunnel = [&](std::string_view name, int mtu, IpVersion ip) {
      const int mss = analysis::compute_mss(mtu, ip);
      scenario.tunnel_budgets.push_back({name, mtu, mss, analysis::predict_round_trip_budget(sample, cell, mss)});
    };
    add_tunnel("WireGuard", 1420, cell.tcp.ip);
    add_tunnel("IPv6 minimum", get_min_mtu(IpVersion::v6), IpVersion::v6);
  }

  ChainDescription chain_;
  std::vector<SettingTexts> scenario_settings_;
  std::vector<Change> busy_path_changes_;
  analysis::TransportAdvice advice_;
};

std::vector<Transport> list_transports(const SettingTexts& settings) {
  const auto found = settings.find("transport");
  if (found == settings.end()) return {Transport::tcp, Transport::quic};
  return {make_single_cell({*found, {"group", "x25519"}}).transport};
}

/// Changes `completed` so that a chain is sent as a server sends its file, with a root that the file holds.
ChainDescription resolve_served_chain(SettingTexts& completed, Transport transport) {
  const auto make_cell = [&] {
    return make_single_cell(make_scenario_settings(completed, transport, Scenario::hybrid, {}));
  };
  const Cell cell = make_cell();
  // A clone has the same sizes, and only a clone can be shortened.
  if (const auto input = cell.handshake.files.find("cert");
      input != cell.handshake.files.end() && input->second.paths.size() > 1)
    completed["cert"] = input->second.paths.front();
  const ChainDescription chain = describe_chain(make_cell());
  if (chain.has_unsent_root) completed.insert({"chain", std::to_string(chain.certificates.size() + 1)});
  return describe_chain(make_cell());
}

/// The most samples for each cell that fit `time_budget`. Recording and the slowest handshakes take about as long
/// again.
std::uint32_t choose_sample_count(const Cell& slowest, std::size_t transport_count, tcp::EngineOptions options) {
  constexpr std::uint32_t max_sample_count = 200;
  constexpr std::uint32_t min_sample_count = 50;
  constexpr std::uint32_t cells_per_transport = 14;
  constexpr Duration time_budget = std::chrono::seconds{7};
  std::array cells{make_anatomy_cell(slowest)};
  cells[0].crypto = slowest.crypto;
  cells[0].samples = max_sample_count * cells_per_transport * transport_count;
  Duration duration = estimate_duration(cells, list_all_blocks(cells), options);
  std::uint32_t count = max_sample_count;
  for (; count > min_sample_count && duration > time_budget; count /= 2) duration /= 2;
  return count;
}

}  // namespace

InputPaths check_advice_settings(const SettingTexts& settings) {
  const SettingTexts completed = complete_advice_settings(settings);
  std::vector<Cell> cells;
  for (const Transport transport : list_transports(settings)) {
    for (const Scenario scenario : analysis::all_scenarios)
      cells.push_back(make_single_cell(make_scenario_settings(completed, transport, scenario, {})));
  }
  return list_input_paths(cells);
}

analysis::Advice measure_advice(const SettingTexts& settings, tcp::EngineOptions options, ProgressListener& listener) {
  SettingTexts completed = complete_advice_settings(settings);
  const std::vector<Transport> transports = list_transports(settings);
  const ChainDescription chain = resolve_served_chain(completed, transports.front());

  std::deque<TransportAdvisor> advisors;
  for (const Transport transport : transports)
    advisors.emplace_back(completed, transport, chain).measure_budgets(options);
  const ScenarioResult& pq_chain = advisors.front().get_pq_chain();
  const Cell slowest = pq_chain.measurement.cell;
  const Duration timeout = compute_advice_timeout(slowest, pq_chain.flight_bytes);
  const std::uint32_t sample_count = choose_sample_count(slowest, transports.size(), options);

  AdviceSampler first_round;
  for (TransportAdvisor& advisor : advisors) {
    if (timeout > slowest.timeout) advisor.set_default("timeout", to_text(timeout));
    advisor.set_default("samples", std::to_string(sample_count));
    advisor.add_single_changes(first_round);
  }
  first_round.measure_cells(options, listener);

  // The best single change is tried on a busy path beside the combination, which rarely replaces it.
  AdviceSampler second_round;
  for (TransportAdvisor& advisor : advisors) advisor.evaluate_single_changes();
  advisors.front().add_busy_path_trials(second_round);
  for (TransportAdvisor& advisor : advisors) advisor.add_combination(second_round);
  second_round.measure_cells(options, listener);

  AdviceSampler third_round;
  for (TransportAdvisor& advisor : advisors) advisor.evaluate_combination();
  advisors.front().add_busy_path_trials(third_round);
  third_round.measure_cells(options, listener);

  analysis::Advice advice{
      .chain = chain,
      .is_default_chain = !settings.contains("cert"),
      .is_default_path = lacks_path(settings),
      .post_quantum_kind = slowest.handshake.rekey.empty() ? slowest.handshake.cert : slowest.handshake.rekey};
  advice.transports.reserve(advisors.size());
  for (TransportAdvisor& advisor : advisors) advice.transports.push_back(advisor.take_advice());
  return advice;
}

}  // namespace pqshake::workflow
