#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <span>
#include <utility>

namespace pqshake::hqc {

struct Sample {
  bool second_class;
  double nanoseconds;
};

struct Difference {
  double nanoseconds;  // The second class's mean, less the first's.
  double t;            // Welch's statistic, without its sign.

  /// Given enough samples, the data alone moves the mean by a fraction of a nanosecond on some processors, even in a
  /// plain copy (see the control). A mispredicted branch or a cache miss costs several nanoseconds.
  [[nodiscard]] bool is_leak() const { return t > 4.5 && std::abs(nanoseconds) > 1; }
};

/// Measures neighbouring samples from their median, whatever their class, since the clock rate wanders.
inline void remove_drift(std::span<Sample> batch) {
  std::ranges::sort(batch, {}, &Sample::nanoseconds);
  const double median = batch[batch.size() / 2].nanoseconds;
  for (Sample& sample : batch) sample.nanoseconds -= median;
}

inline Difference difference_between_classes(std::span<const Sample> samples) {
  struct Moments {
    double count, sum, squares;
    [[nodiscard]] double mean() const { return sum / count; }
    [[nodiscard]] double variance_of_mean() const { return (squares / count - mean() * mean()) / (count - 1); }
  };
  std::array<Moments, 2> classes{};
  for (const auto& [second_class, nanoseconds] : samples) {
    classes[second_class].count += 1;
    classes[second_class].sum += nanoseconds;
    classes[second_class].squares += nanoseconds * nanoseconds;
  }
  const double difference = classes[1].mean() - classes[0].mean();
  return {difference, std::abs(difference) / std::sqrt(classes[0].variance_of_mean() + classes[1].variance_of_mean())};
}

/// Interruptions make a long tail that hides small differences, so the slowest samples are cut at several points.
inline Difference clearest_difference(std::span<Sample> samples) {
  std::ranges::sort(samples, {}, &Sample::nanoseconds);
  Difference clearest{};
  for (const std::size_t percent : {75, 90, 99}) {
    const double limit = samples[samples.size() * percent / 100].nanoseconds;
    const auto end = std::ranges::upper_bound(samples, limit, {}, &Sample::nanoseconds);
    const Difference difference = difference_between_classes({samples.begin(), end});
    if (std::pair{difference.is_leak(), difference.t} > std::pair{clearest.is_leak(), clearest.t})
      clearest = difference;
  }
  return clearest;
}

}  // namespace pqshake::hqc
