#pragma once

#include <span>

#include "analysis/statistics.h"

namespace pqshake::analysis {

/// The mean, with an approximate interval that allows for an unobserved outlier as large as the largest of `values`,
/// or `rare_wait` above the mean. `values` are times, and must not be empty.
[[nodiscard]] Estimate estimate_mean(std::span<const double> values, double rare_wait,
                                     double confidence = default_confidence);

/// Likewise for the `differences` of paired times, where the outlier may have either sign.
[[nodiscard]] Estimate estimate_paired_mean(std::span<const double> differences, double rare_wait,
                                            double confidence = default_confidence);

/// `other` minus `base`, from two independent estimates.
[[nodiscard]] Estimate estimate_mean_difference(const Estimate& other, const Estimate& base);

}  // namespace pqshake::analysis
