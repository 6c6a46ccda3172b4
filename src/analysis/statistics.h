#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <vector>

#include "model/outcome.h"

namespace pqshake::analysis {

inline constexpr double default_confidence = 0.95;
inline constexpr double unbounded = std::numeric_limits<double>::infinity();

/// A value and its interval. Any of the three may be `unbounded`.
struct Estimate {
  double value = 0;
  double low = 0;
  double high = 0;

  [[nodiscard]] bool contains_value(double number) const { return low <= number && number <= high; }
};

[[nodiscard]] inline Estimate negate_estimate(const Estimate& estimate) {
  return {-estimate.value, -estimate.high, -estimate.low};
}

/// The share `hits / trials`, with its exact (Clopper-Pearson) interval.
[[nodiscard]] Estimate estimate_proportion(std::int64_t hits, std::int64_t trials,
                                           double confidence = default_confidence);

/// A sample that did not succeed ranks after all that did. Returns NaN if `is_time_unknown`.
[[nodiscard]] inline double get_ranking_ms(Status status, Duration total, bool is_time_unknown) {
  if (is_time_unknown) return std::numeric_limits<double>::quiet_NaN();
  return status == Status::ok ? to_ms(total) : unbounded;
}

/// The confidence that each of two independent intervals needs for both to hold with `confidence`.
[[nodiscard]] inline double split_confidence(double confidence) { return std::sqrt(confidence); }

/// The probability of at most `hits` successes in `trials`.
[[nodiscard]] double compute_binomial_cdf(std::int64_t hits, std::int64_t trials, double probability);

/// The largest 1-based rank whose sample exceeds the true percentile with a probability of at most `alpha`, or 0.
[[nodiscard]] std::int64_t find_lower_rank(std::int64_t count, double fraction, double alpha);

/// Handshake times in milliseconds. Timeouts and failures rank after every success.
class Distribution {
 public:
  /// `times_ms` has `unbounded` for each that did not succeed, and NaN for each whose time is unknown. Those count
  /// in `percentile` alone.
  Distribution(std::vector<double> times_ms, double deadline_ms);
  Distribution(std::span<const SampleOutcome> samples, Duration deadline);

  [[nodiscard]] std::int64_t get_size() const { return std::ssize(sorted_); }
  [[nodiscard]] double get_deadline_ms() const { return deadline_ms_; }
  /// Ascending.
  [[nodiscard]] std::span<const double> get_times() const { return sorted_; }
  [[nodiscard]] std::span<const double> get_success_times() const;
  [[nodiscard]] std::optional<double> compute_success_mean() const;

  /// By nearest rank, with an interval between two order statistics that holds for any distribution.
  /// `value` is `unbounded` if it falls among the timeouts, or there is no sample. `high` is `unbounded` if it falls
  /// there, or the samples are too few to give one. `low` is never beyond the deadline, and 0 if they are too few.
  /// The interval holds whatever the unknown times are. `value` is NaN if those could move it by over 1%.
  [[nodiscard]] Estimate estimate_percentile(double fraction, double confidence = default_confidence) const;

  /// Whether there are enough samples for both ends of that interval: P99 takes 368.
  [[nodiscard]] bool has_percentile_interval(double fraction, double confidence = default_confidence) const;

 private:
  std::vector<double> sorted_;
  double deadline_ms_;
  std::int64_t unknown_count_ = 0;
};

/// A percentile of `other` minus the same one of `base`. The interval holds for any two distributions, clustered ones
/// too, and is therefore somewhat wide. `value` is NaN if both fall among the timeouts.
[[nodiscard]] Estimate estimate_percentile_difference(const Distribution& other, const Distribution& base,
                                                      double fraction, double confidence = default_confidence);

/// Likewise for `other` divided by `base`.
[[nodiscard]] Estimate estimate_percentile_ratio(const Distribution& other, const Distribution& base, double fraction,
                                                 double confidence = default_confidence);

}  // namespace pqshake::analysis
