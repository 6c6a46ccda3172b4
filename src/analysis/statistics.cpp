#include "analysis/statistics.h"

#include <algorithm>
#include <boost/math/special_functions/beta.hpp>
#include <cmath>
#include <numeric>

namespace pqshake::analysis {
namespace {

constexpr boost::math::policies::policy<boost::math::policies::promote_double<false>> double_precision_policy;

std::vector<double> collect_ranking_times(std::span<const SampleOutcome> samples) {
  std::vector<double> times;
  times.reserve(samples.size());
  for (const SampleOutcome& sample : samples)
    times.push_back(get_ranking_ms(sample.status, sample.total, sample.is_time_unknown));
  return times;
}

}  // namespace

double compute_binomial_cdf(std::int64_t hits, std::int64_t trials, double probability) {
  if (hits < 0) return 0;
  if (hits >= trials) return 1;
  return boost::math::ibetac(static_cast<double>(hits + 1), static_cast<double>(trials - hits), probability,
                             double_precision_policy);
}

std::int64_t find_lower_rank(std::int64_t count, double fraction, double alpha) {
  std::int64_t safe = 0;
  for (std::int64_t unsafe = count + 1; unsafe - safe > 1;) {
    const std::int64_t rank = std::midpoint(safe, unsafe);
    (compute_binomial_cdf(rank - 1, count, fraction) <= alpha ? safe : unsafe) = rank;
  }
  return safe;
}

Estimate estimate_proportion(std::int64_t hits, std::int64_t trials, double confidence) {
  const auto hit_count = static_cast<double>(hits);
  const auto miss_count = static_cast<double>(trials - hits);
  const double alpha = (1 - confidence) / 2;
  return {.value = trials == 0 ? 0 : hit_count / (hit_count + miss_count),
          .low = hits == 0 ? 0 : boost::math::ibeta_inv(hit_count, miss_count + 1, alpha, double_precision_policy),
          .high = hits == trials
                      ? 1
                      : boost::math::ibeta_inv(hit_count + 1, miss_count, 1 - alpha, double_precision_policy)};
}

Distribution::Distribution(std::vector<double> times_ms, double deadline_ms)
    : sorted_{std::move(times_ms)}, deadline_ms_{deadline_ms} {
  unknown_count_ = static_cast<std::int64_t>(std::erase_if(sorted_, [](double ms) { return std::isnan(ms); }));
  std::ranges::sort(sorted_);
}

Distribution::Distribution(std::span<const SampleOutcome> samples, Duration deadline)
    : Distribution{collect_ranking_times(samples), to_ms(deadline)} {}

std::span<const double> Distribution::get_success_times() const {
  return {sorted_.begin(), std::ranges::lower_bound(sorted_, unbounded)};
}

std::optional<double> Distribution::compute_success_mean() const {
  const std::span<const double> times = get_success_times();
  if (times.empty()) return std::nullopt;
  return std::reduce(times.begin(), times.end()) / static_cast<double>(times.size());
}

Estimate Distribution::estimate_percentile(double fraction, double confidence) const {
  // With the unknown times ranked last. Subtracting their count ranks them first.
  const auto get_time_at_rank = [&](std::int64_t rank) {
    if (rank <= 0) return 0.0;
    return rank > get_size() ? unbounded : sorted_[static_cast<std::size_t>(rank - 1)];
  };
  constexpr double rounding_error = 1e-7;  // 0.07 * 100 is a little over 7.
  constexpr double max_unknown_effect = 0.01;
  const std::int64_t count = get_size() + unknown_count_;
  const auto nearest = std::max<std::int64_t>(1, std::ceil(fraction * static_cast<double>(count) - rounding_error));
  const bool is_known =
      get_time_at_rank(nearest) <= get_time_at_rank(nearest - unknown_count_) * (1 + max_unknown_effect);
  const double alpha = (1 - confidence) / 2;
  const double low = get_time_at_rank(find_lower_rank(count, fraction, alpha) - unknown_count_);
  return {.value = is_known ? get_time_at_rank(nearest) : std::numeric_limits<double>::quiet_NaN(),
          .low = low == unbounded ? deadline_ms_ : low,
          .high = get_time_at_rank(count + 1 - find_lower_rank(count, 1 - fraction, alpha))};
}

bool Distribution::has_percentile_interval(double fraction, double confidence) const {
  return std::pow(std::max(fraction, 1 - fraction), static_cast<double>(get_size())) <= (1 - confidence) / 2;
}

Estimate estimate_percentile_difference(const Distribution& other, const Distribution& base, double fraction,
                                        double confidence) {
  const Estimate a = other.estimate_percentile(fraction, split_confidence(confidence));
  const Estimate b = base.estimate_percentile(fraction, split_confidence(confidence));
  return {a.value - b.value, a.low - b.high, a.high - b.low};
}

Estimate estimate_percentile_ratio(const Distribution& other, const Distribution& base, double fraction,
                                   double confidence) {
  const Estimate a = other.estimate_percentile(fraction, split_confidence(confidence));
  const Estimate b = base.estimate_percentile(fraction, split_confidence(confidence));
  return {a.value / b.value, a.low / b.high, a.high / b.low};
}

}  // namespace pqshake::analysis
