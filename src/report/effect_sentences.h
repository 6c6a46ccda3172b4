#pragma once

#include <string>

#include "analysis/setting_effects.h"
#include "model/records.h"
#include "report/labels.h"

namespace pqshake::report {

/// Puts the effects of settings into words. It keeps references to its arguments.
class EffectSentences {
 public:
  EffectSentences(const RunHeader& header, const analysis::Explanation& explanation, const CellLabels& labels)
      : cells_{header.plan.cells}, source_{header.source}, explanation_{explanation}, labels_{labels} {}

  [[nodiscard]] std::string describe_effect(const analysis::finding::SettingEffect& effect) const;
  [[nodiscard]] std::string describe_absent_effect(const analysis::finding::AbsentEffect& absent) const;

  /// A clause that says how `cause` delays the handshakes of `cell`.
  [[nodiscard]] std::string describe_cause(analysis::Cause cause, std::uint32_t cell) const;

 private:
  [[nodiscard]] std::string format_value(const Setting& setting, std::uint32_t cell) const;
  [[nodiscard]] std::string format_statistic(analysis::Statistic statistic) const;
  [[nodiscard]] std::string describe_change(const analysis::Contrast& contrast) const;
  [[nodiscard]] std::string describe_reason(const analysis::finding::SettingEffect& effect) const;
  [[nodiscard]] std::string describe_other_values(const analysis::finding::SettingEffect& effect) const;
  [[nodiscard]] std::string describe_regimes(const analysis::finding::AbsentEffect& absent) const;

  std::span<const Cell> cells_;
  RunKind source_;
  const analysis::Explanation& explanation_;
  const CellLabels& labels_;
};

}  // namespace pqshake::report
