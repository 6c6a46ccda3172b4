#include "analysis/differences.h"

#include <algorithm>
#include <boost/math/distributions/normal.hpp>
#include <cmath>
#include <limits>
#include <utility>

#include "analysis/means.h"
#include "model/sample_draws.h"

namespace pqshake::analysis {
namespace {

constexpr double unknown_ms = std::numeric_limits<double>::quiet_NaN();

std::vector<IndexedTime> make_indexed_times(std::size_t count, const auto& make_time) {
  std::vector<IndexedTime> times;
  times.reserve(count);
  for (std::uint32_t i = 0; i < count; ++i) times.push_back(make_time(i));
  return times;
}

std::vector<double> strip_indices(std::span<const IndexedTime> times) {
  std::vector<double> times_ms(times.size());
  std::ranges::transform(times, times_ms.begin(), &IndexedTime::ms);
  return times_ms;
}

double replace_unfinished(double ms, const IndexedTimes& times) {
  return ms == unbounded ? times.get_distribution().get_deadline_ms() : ms;
}

/// The known times of the indices that two cells share.
struct TimePairs {
  std::vector<double> other;
  std::vector<double> base;
};

TimePairs join_by_index(std::span<const IndexedTime> other, std::span<const IndexedTime> base) {
  TimePairs pairs;
  pairs.other.reserve(other.size());
  pairs.base.reserve(other.size());
  auto match = base.begin();
  for (const IndexedTime& time : other) {
    while (match != base.end() && match->index < time.index) ++match;
    if (match == base.end() || match->index != time.index) continue;
    const double base_ms = (match++)->ms;
    if (std::isnan(time.ms) || std::isnan(base_ms)) continue;
    pairs.other.push_back(time.ms);
    pairs.base.push_back(base_ms);
  }
  return pairs;
}

/// One side of some pairs in ascending order, with ties broken by the pair's position.
class RankedTimes {
 public:
  RankedTimes(std::span<const double> times_ms, double deadline_ms)
      : ranks_(times_ms.size()), deadline_ms_{deadline_ms} {
    entries_.reserve(times_ms.size());
    for (const double ms : times_ms) entries_.emplace_back(ms, entries_.size());
  }

  /// Sorts only the 1-based ranks from `first` to `last`. Any other rank is then on the correct side of those.
  void sort_ranks(std::int64_t first, std::int64_t last) {
    const auto begin = entries_.begin() + std::max<std::int64_t>(first - 1, 0);
    const auto end = entries_.begin() + std::min(last, std::ssize(entries_));
    std::nth_element(entries_.begin(), begin, entries_.end());
    std::nth_element(begin, end, entries_.end());
    std::sort(begin, end);
    for (std::uint32_t i = 0; i < entries_.size(); ++i) ranks_[entries_[i].second] = i + 1;
  }

  [[nodiscard]] std::span<const std::uint32_t> get_ranks() const { return ranks_; }
  /// The rank that `partner` has for the pair with `rank` here.
  [[nodiscard]] std::int64_t get_partner_rank(std::int64_t rank, const RankedTimes& partner) const {
    return partner.ranks_[entries_[rank - 1].second];
  }
  /// The limits of a time that has exactly `count` samples at or below it.
  [[nodiscard]] double get_lower_limit(std::int64_t count) const {
    if (count == 0) return 0;
    return entries_[count - 1].first == unbounded ? deadline_ms_ : entries_[count - 1].first;
  }
  [[nodiscard]] double get_upper_limit(std::int64_t count) const {
    return count == std::ssize(entries_) ? unbounded : entries_[count].first;
  }

 private:
  std::vector<std::pair<double, std::uint32_t>> entries_;
  std::vector<std::uint32_t> ranks_;
  double deadline_ms_;
};

/// The upper limit for a percentile of `x` minus that of `y`.
///
/// Let `x_count` and `y_count` samples lie at or below the two true percentiles. Each count is binomial, and so lies
/// between `min_count` and `max_count`. A pair is as likely to be below in `x` alone as in `y` alone, which a sign
/// test checks up to `max_z_score`. The limit is the largest difference among the counts that pass all three tests, so
/// it assumes nothing about the distributions.
double find_max_difference(const RankedTimes& x, const RankedTimes& y, std::int64_t min_count, std::int64_t max_count,
                           double max_z_score) {
  std::int64_t x_count = min_count;
  std::int64_t only_x_count = 0;
  for (std::size_t i = 0; i < x.get_ranks().size(); ++i) {
    only_x_count += x.get_ranks()[i] <= min_count && y.get_ranks()[i] > min_count ? 1 : 0;
  }
  double max_difference = -unbounded;
  for (std::int64_t y_count = min_count; y_count <= max_count; ++y_count) {
    if (y_count > min_count && y.get_partner_rank(y_count, x) <= x_count) --only_x_count;
    while (x_count < max_count) {
      const std::int64_t next_only_x_count = only_x_count + (x.get_partner_rank(x_count + 1, y) > y_count ? 1 : 0);
      const std::int64_t only_y_count = next_only_x_count - (x_count + 1 - y_count);
      const auto excess = static_cast<double>(next_only_x_count - only_y_count - 1);
      if (excess > max_z_score * std::sqrt(static_cast<double>(next_only_x_count + only_y_count))) break;
      ++x_count;
      only_x_count = next_only_x_count;
    }
    max_difference = std::max(max_difference, x.get_upper_limit(x_count) - y.get_lower_limit(y_count));
  }
  return max_difference;
}

/// Keeps the value, which may come from more samples than the limits do.
void replace_limits(Estimate& estimate, double low, double high) {
  estimate.low = std::min(low, estimate.value);
  estimate.high = std::max(high, estimate.value);
}

void pair_percentiles(PerPercentile<Estimate>& differences, const TimePairs& pairs, const IndexedTimes& other,
                      const IndexedTimes& base, double confidence) {
  RankedTimes x{pairs.other, other.get_distribution().get_deadline_ms()};
  RankedTimes y{pairs.base, base.get_distribution().get_deadline_ms()};
  const std::int64_t count = std::ssize(pairs.other);
  const double alpha = (1 - split_confidence(confidence)) / 2;
  const double max_z_score = quantile(boost::math::normal{}, 1 - alpha);
  for (std::size_t i = 0; i < differences.size(); ++i) {
    const double fraction = reported_percents.at(i) / 100.0;
    const std::int64_t min_count = find_lower_rank(count, fraction, alpha);
    const std::int64_t max_count = count - find_lower_rank(count, 1 - fraction, alpha);
    x.sort_ranks(min_count, max_count + 1);
    y.sort_ranks(min_count, max_count + 1);
    replace_limits(differences.at(i), -find_max_difference(y, x, min_count, max_count, max_z_score),
                   find_max_difference(x, y, min_count, max_count, max_z_score));
  }
}

void pair_means(Estimate& difference, const TimePairs& pairs, const IndexedTimes& other, const IndexedTimes& base,
                double confidence) {
  std::vector<double> differences(pairs.other.size());
  std::ranges::transform(pairs.other, pairs.base, differences.begin(), [&](double other_ms, double base_ms) {
    return replace_unfinished(other_ms, other) - replace_unfinished(base_ms, base);
  });
  const Estimate paired =
      estimate_paired_mean(differences, estimate_recovery_ms(other.get_cell(), base.get_cell()), confidence);
  replace_limits(difference, paired.low, paired.high);
}

bool has_unknown_times(const IndexedTimes& times) {
  return times.get_distribution().get_size() < std::ssize(times.get_times());
}

}  // namespace

IndexedTimes::IndexedTimes(std::vector<IndexedTime> times, const Cell& cell)
    : times_{std::move(times)}, distribution_{strip_indices(times_), to_ms(cell.timeout)}, cell_{cell} {
  std::ranges::stable_sort(times_, {}, &IndexedTime::index);
}

IndexedTimes::IndexedTimes(std::span<const double> times_ms, const Cell& cell)
    : IndexedTimes{make_indexed_times(times_ms.size(), [&](std::uint32_t i) { return IndexedTime{i, times_ms[i]}; }),
                   cell} {}

IndexedTimes::IndexedTimes(std::span<const SampleOutcome> samples, const Cell& cell)
    : IndexedTimes{make_indexed_times(samples.size(),
                                      [&](std::uint32_t i) {
                                        const SampleOutcome& sample = samples[i];
                                        return IndexedTime{sample.index, get_ranking_ms(sample.status, sample.total,
                                                                                        sample.is_time_unknown)};
                                      }),
                   cell} {}

Estimate IndexedTimes::estimate_deadline_mean(double confidence) const {
  if (distribution_.get_size() == 0) return {unknown_ms, unknown_ms, unknown_ms};
  std::vector<double> times_ms{std::from_range, distribution_.get_times()};
  std::ranges::replace(times_ms, unbounded, distribution_.get_deadline_ms());
  constexpr double syn_timer_ms = 1000;
  return estimate_mean(times_ms, is_lossy(cell_) ? std::min(syn_timer_ms, to_ms(cell_.timeout)) : 0, confidence);
}

double estimate_recovery_ms(const Cell& first, const Cell& second) {
  double recovery_ms = 0;
  for (const Cell* cell : {&first, &second}) {
    for_each_path(*cell, [&](const PathSpec& path) {
      const Duration recovery = std::min<Duration>(cell->tcp.rto_min + 2 * path.rtt, cell->timeout);
      if (path.is_lossy()) recovery_ms = std::max(recovery_ms, to_ms(recovery));
    });
  }
  return recovery_ms;
}

TimeDifferences estimate_differences(const IndexedTimes& other, const IndexedTimes& base, double confidence) {
  TimeDifferences differences{.mean_ms = estimate_mean_difference(other.estimate_deadline_mean(confidence),
                                                                  base.estimate_deadline_mean(confidence))};
  std::ranges::transform(reported_percents, differences.percentiles_ms.begin(), [&](int percent) {
    return estimate_percentile_difference(other.get_distribution(), base.get_distribution(), percent / 100.0,
                                          confidence);
  });
  if (!has_paired_samples(other.get_cell(), base.get_cell())) return differences;
  const TimePairs pairs = join_by_index(other.get_times(), base.get_times());
  constexpr double min_paired_share = 0.8;
  const auto max_count = static_cast<double>(std::max(other.get_times().size(), base.get_times().size()));
  if (pairs.other.empty() || static_cast<double>(pairs.other.size()) < min_paired_share * max_count) return differences;
  differences.is_paired = true;
  pair_means(differences.mean_ms, pairs, other, base, confidence);
  // Only the unpaired intervals hold whatever the unknown times are.
  if (!has_unknown_times(other) && !has_unknown_times(base))
    pair_percentiles(differences.percentiles_ms, pairs, other, base, confidence);
  return differences;
}

}  // namespace pqshake::analysis
