#include "workflow/probe_trials.h"

#include <algorithm>
#include <random>
#include <ranges>
#include <vector>

namespace pqshake::workflow {
namespace {

using TrialOrder = std::vector<TrialSeries*>;

TrialOrder shuffle_trials(std::span<TrialSeries> series, int repeat_count) {
  TrialOrder order;
  for (TrialSeries& entry : series) order.insert(order.end(), repeat_count, &entry);
  std::ranges::shuffle(order, std::mt19937{std::random_device{}()});
  return order;
}

void record_trial(TrialSeries& series, const ConnectionResult& result, analysis::ProbeFindings& findings) {
  add_result(*series.counts, result);
  if (result.is_success()) {
    series.has_completed = true;
    series.last_success = result;
  }
  // Only the default clients verify the chain. Back ends may send different chains with one leaf, so a failure stays.
  if (series.is_control_candidate || !result.server) return;
  ServerDetails& known = findings.certificates.at(result.server->sha256);
  if (findings.verified_fingerprints.insert(known.sha256).second || known.verification_error.empty())
    known = *result.server;
}

void select_control(ProbeConnector& connector, std::span<const TrialSeries> series) {
  const auto control = std::ranges::find_if(
      series, [](const TrialSeries& entry) { return entry.is_control_candidate && entry.has_completed; });
  if (control != series.end()) connector.set_control(control->spec);
}

/// Returns false, and records no trial, if a connection failed.
bool run_concurrent_trials(ProbeConnector& connector, const TrialOrder& order, analysis::ProbeFindings& findings) {
  const std::vector specs{std::from_range, order | std::views::transform(&TrialSeries::spec)};
  const auto results = connector.run_batch(specs, connector.get_concurrency(), ProbeConnector::OnFailure::stop);
  for (std::size_t index = 0; index < results.size(); ++index) {
    const OptionalResult& result = results[index];
    if (!result) continue;
    order[index]->has_completed |= result->is_success();
    if (!result->is_success() && (!findings.concurrent_failure || result->is_tls_failure())) {
      findings.concurrent_failure = {result->report.reason, result->is_tls_failure()};
    }
  }
  if (findings.concurrent_failure) return false;
  for (std::size_t index = 0; index < results.size(); ++index) {
    if (results[index]) record_trial(*order[index], *results[index], findings);
  }
  return true;
}

/// Runs `count` trials of `series` concurrently. Returns false, and records none, unless all time out or all complete:
/// other results may be an effect of concurrency.
bool run_overlapped_trials(ProbeConnector& connector, TrialSeries& series, std::size_t count,
                           analysis::ProbeFindings& findings) {
  constexpr std::size_t max_concurrent_timeouts = 8;
  const auto results = connector.run_batch(std::vector(count, series.spec), max_concurrent_timeouts);
  const auto is_timeout = [](const OptionalResult& result) { return result && result->is_timeout(); };
  const auto is_success = [](const OptionalResult& result) { return result && result->is_success(); };
  series.has_completed |= std::ranges::any_of(results, is_success);
  if (!std::ranges::all_of(results, is_timeout) && !std::ranges::all_of(results, is_success)) return false;
  for (const OptionalResult& result : results) record_trial(series, *result, findings);
  return true;
}

void run_sequential_trials(ProbeConnector& connector, std::span<TrialSeries> series, TrialOrder order,
                           analysis::ProbeFindings& findings) {
  std::random_device random;
  // Once a hello times out while the control completes, the trials of any unanswered hello overlap their timeouts.
  bool has_stalled_hello = false;
  while (!order.empty()) {
    TrialSeries& current = *order.back();
    if (has_stalled_hello && !current.has_completed &&
        run_overlapped_trials(connector, current, std::ranges::count(order, &current), findings)) {
      std::erase(order, &current);
      select_control(connector, series);
      if (!current.has_completed) has_stalled_hello = connector.check_control();
      continue;
    }
    order.pop_back();
    const OptionalResult result = connector.run_single(current.spec);
    if (!result) return;
    record_trial(current, *result, findings);
    select_control(connector, series);
    if (result->is_success() || (result->server && !result->is_timeout())) continue;
    const bool is_control_completed = connector.check_control();
    has_stalled_hello |= is_control_completed && result->is_timeout() && !current.has_completed;
    // Controls end on a working back end, so of two alternating ones every trial would otherwise reach the faulty one.
    if (is_control_completed && !result->is_timeout() && random() % 2 == 0) connector.send_unrecorded_control();
  }
}

}  // namespace

void run_trials(ProbeConnector& connector, std::span<TrialSeries> series, int repeat_count,
                analysis::ProbeFindings& findings) {
  const bool is_done =
      !findings.concurrent_failure && run_concurrent_trials(connector, shuffle_trials(series, repeat_count), findings);
  select_control(connector, series);
  if (is_done) return;
  connector.set_concurrency(1);
  run_sequential_trials(connector, series, shuffle_trials(series, repeat_count), findings);
}

void run_each_once(ProbeConnector& connector, std::span<TrialSeries> series, analysis::ProbeFindings& findings) {
  const bool has_timeouts = std::ranges::any_of(findings.shapes->values, &analysis::TrialCounts::timeouts);
  const std::vector specs{std::from_range, series | std::views::transform(&TrialSeries::spec)};
  const auto results = connector.run_batch(specs, has_timeouts ? specs.size() : 1);
  for (std::size_t index = 0; index < results.size(); ++index) {
    if (results[index]) record_trial(series[index], *results[index], findings);
  }
}

}  // namespace pqshake::workflow
