#pragma once

#include <array>
#include <cmath>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "analysis/explanation.h"
#include "base/random.h"

// Handshakes whose true distribution is known.

namespace pqshake::analysis {

/// Times in clusters, as under loss, with time-outs at 10 s. Within a cluster they spread evenly.
class SyntheticCell {
 public:
  static constexpr double deadline_ms = 10'000;

  /// `packets` is how many a fast retransmit can repair.
  SyntheticCell(double loss, int packets, double base_ms = 100)
      : base_ms_{base_ms},
        clusters_{{{Cause::client_cpu, 0, 1, 0},
                   {Cause::fast_retransmit, 50, 20, 0.7 * (1 - std::pow(1 - loss, packets))},
                   {Cause::tail_loss_probe, 260, 60, 1.5 * loss},
                   {Cause::syn_timer, 1010, 30, 1.8 * loss},
                   {Cause::syn_timer, 3040, 250, 4 * loss * loss},
                   {Cause::rto, deadline_ms - base_ms, 0, loss / 20}}} {
    clusters_[0].share = 1 - sum_weighted([](const Cluster&) { return 1.0; });
  }

  /// Its time rises with `fraction`.
  [[nodiscard]] SampleCauses make_sample(double fraction) const {
    std::size_t i = 0;
    for (; i + 1 < clusters_.size() && fraction >= clusters_.at(i).share; ++i) fraction -= clusters_.at(i).share;
    const Cluster& cluster = clusters_.at(i);
    SampleCauses sample{.status = cluster.cause == Cause::rto ? Status::timeout : Status::ok,
                        .evidence = TraceCoverage::full,
                        .lost_a_packet = i > 0};
    sample.causes[Cause::propagation] = from_ms(base_ms_);
    sample.causes[cluster.cause] = from_ms(cluster.min_ms + cluster.width_ms * fraction / cluster.share);
    return sample;
  }

  [[nodiscard]] double compute_quantile_ms(double fraction) const {
    const SampleCauses sample = make_sample(fraction);
    return sample.status == Status::ok ? to_ms(sample.causes.get_total()) : unbounded;
  }

  [[nodiscard]] std::vector<SampleCauses> draw_samples(RandomKey key, std::size_t count) const {
    std::vector<SampleCauses> samples(count);
    for (std::size_t i = 0; i < count; ++i) samples[i] = make_sample(key.derive_key(i).draw_uniform());
    return samples;
  }

  [[nodiscard]] Distribution draw_times(RandomKey key, std::size_t count) const {
    std::vector<double> times(count);
    for (std::size_t i = 0; i < count; ++i) times[i] = compute_quantile_ms(key.derive_key(i).draw_uniform());
    return {std::move(times), deadline_ms};
  }

  [[nodiscard]] double compute_mean_ms() const { return base_ms_ + sum_weighted(&Cluster::compute_mean_ms); }
  [[nodiscard]] double compute_mean_ms(CauseFamily family) const {
    return sum_weighted([&](const Cluster& cluster) {
      return get_cause_family(cluster.cause) == family ? cluster.compute_mean_ms() : 0;
    });
  }
  [[nodiscard]] double compute_delayed_share(double ms) const {
    return sum_weighted([&](const Cluster& cluster) { return cluster.min_ms > ms ? 1.0 : 0.0; });
  }

 private:
  struct Cluster {
    Cause cause;
    double min_ms;
    double width_ms;
    double share;

    [[nodiscard]] double compute_mean_ms() const { return min_ms + width_ms / 2; }
  };

  static Duration from_ms(double ms) { return Duration{std::llround(ms * 1e6)}; }

  template <class Value>
  [[nodiscard]] double sum_weighted(const Value& value) const {
    double total = 0;
    for (const Cluster& cluster : clusters_) total += cluster.share * std::invoke(value, cluster);
    return total;
  }

  double base_ms_;
  std::array<Cluster, 6> clusters_;
};

/// For each kind of interval that `explain` and `compare` give, the share of trials in which it held the truth.
inline std::map<std::string, double> measure_coverage(double loss, std::size_t samples, int trials) {
  const std::array truths{SyntheticCell{loss, 2}, SyntheticCell{loss, 10, 101}, SyntheticCell{0, 10, 101}};
  const auto& [base, large, lossless] = truths;
  const PathSpec lossy{.loss = {{Probability{loss}, Probability{loss}}}};
  const std::array cells{Cell{.handshake = {.shares = {"x25519"}}, .path = lossy},
                         Cell{.handshake = {.shares = {"hqc3"}}, .path = lossy},
                         Cell{.handshake = {.shares = {"hqc3"}}}};
  std::map<std::string, double> covered;
  const auto record_coverage = [&](const std::string& name, const Estimate& estimate, double truth) {
    covered[name] += estimate.contains_value(truth) ? 1.0 / trials : 0;
  };
  for (int trial = 0; trial < trials; ++trial) {
    std::vector<CellCauses> causes(cells.size());
    for (std::size_t i = 0; i < cells.size(); ++i) {
      causes[i] = compute_cell_causes(cells.at(i), truths.at(i).draw_samples(RandomKey{i}.derive_key(trial), samples));
    }
    const std::vector<ExplainedCell> explained = explain_cells(cells, std::move(causes));
    const ExplainedCell& cell = explained[1];
    record_coverage("mean", cell.causes.mean_ms, large.compute_mean_ms());
    record_coverage("delayed share", cell.causes.delayed, large.compute_delayed_share(1));
    record_coverage("share over 1 s", cell.causes.delayed_over_a_second, large.compute_delayed_share(1000));
    record_coverage("added mean", cell.added.value().total_ms, large.compute_mean_ms() - base.compute_mean_ms());
    for (const CauseFamily family : {CauseFamily::cpu, CauseFamily::loss_exposure, CauseFamily::lost_syns}) {
      record_coverage("added " + std::string{get_title(family)}, cell.added.value()[family],
                      large.compute_mean_ms(family) - base.compute_mean_ms(family));
    }
    for (std::size_t i = 0; i < reported_percents.size(); ++i) {
      const std::string name = "P" + std::to_string(reported_percents.at(i));
      const double fraction = reported_percents.at(i) / 100.0;
      const double truth = large.compute_quantile_ms(fraction);
      record_coverage(name, cell.causes.times.estimate_percentile(fraction), truth);
      record_coverage(name + " amplification", cell.amplification.value().factors.at(i),
                      truth / lossless.compute_quantile_ms(fraction));
      record_coverage(name + " difference",
                      estimate_percentile_difference(cell.causes.times, explained[0].causes.times, fraction),
                      truth - base.compute_quantile_ms(fraction));
    }
  }
  return covered;
}

}  // namespace pqshake::analysis
