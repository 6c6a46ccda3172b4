#pragma once

#include <cstdint>
#include <optional>
#include <variant>
#include <vector>

#include "analysis/explanation.h"

// What each setting that varies does to the time, with the number of comparisons taken into account.

namespace pqshake::analysis {

enum class Statistic : std::uint8_t { p50, p95, p99, mean };

/// Effects are sought separately under each of these, because their causes differ.
enum class Regime : std::uint8_t { clean, bottleneck, lossy, modelled_cpu };

/// One statistic in two cells that differ in one setting.
struct Contrast {
  enum class Verdict : std::uint8_t {
    effect,      // Beyond chance, and beyond the minimum effect size.
    negligible,  // The whole interval is near 0.
    uncertain,
  };

  std::uint32_t baseline_cell = 0;
  std::uint32_t cell = 0;
  Statistic statistic = Statistic::p50;
  double baseline_ms = 0;
  double value_ms = 0;
  Estimate change_ms;  // With the interval for one comparison, as tables show it.
  Verdict verdict = Verdict::uncertain;

  /// The magnitude of the change, or its lower limit if a percentile falls among the timeouts.
  [[nodiscard]] double get_size_ms() const;
  [[nodiscard]] std::uint32_t get_slower_cell() const { return change_ms.value > 0 ? cell : baseline_cell; }
  [[nodiscard]] std::uint32_t get_faster_cell() const { return change_ms.value > 0 ? baseline_cell : cell; }
};

namespace finding {

/// The largest effect of one setting, among those with one cause.
struct SettingEffect {
  const Setting* setting = nullptr;
  std::vector<const Setting*> changed_settings;  // `setting`, and its companions that differ too.
  Contrast contrast;
  Contrast median;                     // Of the same two cells.
  std::vector<Contrast> other_values;  // The same statistic and baseline cell.
  /// In a long sweep, the two adjacent cells between which most of the change occurs.
  std::optional<std::pair<std::uint32_t, std::uint32_t>> step;
  std::optional<Cause> cause;  // The largest in the family that accounts for over half of the change.
};

/// A setting varies, and no effect of it is established.
struct AbsentEffect {
  const Setting* setting = nullptr;
  std::vector<Regime> regimes;  // Empty: all that the cells have.
  Contrast largest;             // Among the medians.
  bool is_negligible = false;   // Otherwise some interval is too wide to tell.
  bool has_uncertain_tail = false;
};

}  // namespace finding

struct SettingEffects {
  std::vector<finding::SettingEffect> effects;  // The largest first.
  std::vector<finding::AbsentEffect> absent_effects;
};

/// Compares the selected cells along every axis. If no setting has an effect, the probability that one is reported is
/// under 5%, however many cells there are.
[[nodiscard]] SettingEffects find_setting_effects(const RunHeader& header, const Explanation& explanation);

}  // namespace pqshake::analysis
