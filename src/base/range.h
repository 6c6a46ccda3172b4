#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

namespace pqshake {

/// Positions in one direction's TCP payload, from `begin` up to but not including `end`.
struct Range {
  std::size_t begin = 0;
  std::size_t end = 0;

  [[nodiscard]] constexpr std::size_t get_size() const { return end - begin; }
  [[nodiscard]] constexpr bool contains_position(std::size_t position) const {
    return begin <= position && position < end;
  }
  [[nodiscard]] constexpr std::size_t count_overlap(Range other) const {
    const std::size_t from = std::max(begin, other.begin);
    return std::max(from, std::min(end, other.end)) - from;
  }
  bool operator==(const Range&) const = default;
};

/// The union of ranges that come in any order.
class RangeSet {
 public:
  /// Returns how many of its positions are new.
  std::size_t add_range(Range range) {
    if (range.get_size() == 0) return 0;
    const std::size_t fresh = count_missing(range);
    const auto first = std::ranges::lower_bound(runs_, range.begin, {}, &Range::end);
    const auto last = std::ranges::upper_bound(runs_, range.end, {}, &Range::begin);
    if (first != last) range = {std::min(range.begin, first->begin), std::max(range.end, std::prev(last)->end)};
    runs_.insert(runs_.erase(first, last), range);
    return fresh;
  }

  [[nodiscard]] std::size_t count_missing(Range range) const {
    std::size_t count = range.get_size();
    for (auto run = find_first_ending_after(range.begin); run != runs_.end() && run->begin < range.end; ++run) {
      count -= run->count_overlap(range);
    }
    return count;
  }

  /// From `position` up to the next gap. Empty if `position` lies in one.
  [[nodiscard]] Range get_run_from(std::size_t position) const {
    const auto run = find_first_ending_after(position);
    return {position, run != runs_.end() && run->contains_position(position) ? run->end : position};
  }

  [[nodiscard]] const std::vector<Range>& get_runs() const { return runs_; }
  [[nodiscard]] std::size_t get_extent() const { return runs_.empty() ? 0 : runs_.back().end; }

 private:
  [[nodiscard]] std::vector<Range>::const_iterator find_first_ending_after(std::size_t position) const {
    return std::ranges::upper_bound(runs_, position, {}, &Range::end);
  }

  std::vector<Range> runs_;  // Sorted; no two touch.
};

}  // namespace pqshake
