#include "analysis/means.h"

#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>
#include <numeric>

namespace pqshake::analysis {
namespace {

/// The deviations of some values from their mean.
struct Deviations {
  double count = 0;
  double square_sum = 0;
  double cube_sum = 0;
  double max = 0;
};

/// How far the true mean may lie above the observed one. Student's interval is too short if rare large values dominate.
/// So this adds one pseudo-observation of at least `min_outlier`, and takes a quantile of the mean under uniform
/// Dirichlet weights (Gaffke's bound), which Wilson and Hilferty's formula approximates from three moments.
double compute_upper_margin(const Deviations& deviations, double min_outlier, double t_quantile) {
  const double outlier = std::max(deviations.max, min_outlier);
  const double count = deviations.count + 1;
  const double shift = outlier / count;
  const double square_mean = (deviations.square_sum + outlier * outlier) / count;
  const double cube_mean = (deviations.cube_sum + std::pow(outlier, 3)) / count;
  const double variance = square_mean - shift * shift;
  if (variance <= 0) return 0;
  const double third_moment = cube_mean - 3 * shift * square_mean + 2 * std::pow(shift, 3);
  constexpr double min_skewness = 1e-6;
  const double skewness =
      std::max(min_skewness, 2 * third_moment / std::pow(variance, 1.5) * std::sqrt(count + 1) / (count + 2));
  const double quantile = 2 / skewness * (std::pow(1 + skewness * t_quantile / 6 - skewness * skewness / 36, 3) - 1);
  return shift + quantile * std::sqrt(variance / (deviations.count - 1));
}

Estimate estimate_mean_with_outliers(std::span<const double> values, double low_outlier, double high_outlier,
                                     double confidence) {
  const auto count = static_cast<double>(values.size());
  const double mean = std::reduce(values.begin(), values.end()) / count;
  if (values.size() == 1) return {mean, -unbounded, unbounded};
  Deviations above{.count = count};
  double max_below = 0;
  for (const double value : values) {
    const double deviation = value - mean;
    above.square_sum += deviation * deviation;
    above.cube_sum += deviation * deviation * deviation;
    above.max = std::max(above.max, deviation);
    max_below = std::max(max_below, -deviation);
  }
  const Deviations below{count, above.square_sum, -above.cube_sum, max_below};
  const double t_quantile = quantile(boost::math::students_t{count - 1}, (1 + confidence) / 2);
  return {mean, mean - compute_upper_margin(below, low_outlier, t_quantile),
          mean + compute_upper_margin(above, high_outlier, t_quantile)};
}

}  // namespace

Estimate estimate_mean(std::span<const double> values, double rare_wait, double confidence) {
  Estimate mean = estimate_mean_with_outliers(values, 0, rare_wait, confidence);
  mean.low = std::max(0.0, mean.low);
  return mean;
}

Estimate estimate_paired_mean(std::span<const double> differences, double rare_wait, double confidence) {
  return estimate_mean_with_outliers(differences, rare_wait, rare_wait, confidence);
}

// Each limit of the difference combines the half-widths that affect it (Zou and Donner's method).
Estimate estimate_mean_difference(const Estimate& other, const Estimate& base) {
  const double value = other.value - base.value;
  return {value, value - std::hypot(other.value - other.low, base.high - base.value),
          value + std::hypot(other.high - other.value, base.value - base.low)};
}

}  // namespace pqshake::analysis
