#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>

#include "model/cell.h"
#include "model/records.h"

namespace pqshake::report {

/// Short labels for a set of cells: one for the shared settings, and one per cell for the settings that vary.
class CellLabels {
 public:
  /// For the `cells` whose indices are in `selected`.
  CellLabels(std::span<const Cell> cells, std::span<const std::uint32_t> selected, RunKind source = RunKind::emulated);
  /// For all `cells`. A label includes a default value only if the cell's own experiment varies that setting.
  explicit CellLabels(std::span<const Cell> cells, RunKind source = RunKind::emulated);

  /// `cert ecdsa-p256, rtt 50ms`: what they share, apart from the group, the sampling and most defaults.
  [[nodiscard]] const std::string& get_common_label() const { return common_; }
  /// `hqc3 resume`: the group, and the handshake's other settings that vary.
  [[nodiscard]] const std::string& get_handshake_label(std::uint32_t cell) const { return labels_.at(cell).handshake; }
  /// `loss 5%`: the other settings that vary. Empty if none does.
  [[nodiscard]] const std::string& get_conditions_label(std::uint32_t cell) const {
    return labels_.at(cell).conditions;
  }
  /// Both: `hqc3 resume, loss 5%`.
  [[nodiscard]] std::string format_full_label(std::uint32_t cell) const;
  /// `handshake with hqc3 and loss 5%`
  [[nodiscard]] std::string format_subject(std::uint32_t cell) const;
  /// `hqc3, rtt 50ms and loss 5%`: the settings that vary and those of the path, apart from `omitted` in any direction.
  [[nodiscard]] std::string format_context(std::uint32_t cell, std::span<const Setting* const> omitted = {}) const;

 private:
  /// The cells among which a setting must vary for its default value to be included.
  enum class VariationScope : bool { all, experiment };

  CellLabels(std::span<const Cell> cells, std::span<const std::uint32_t> selected, RunKind source,
             VariationScope scope);

  struct Label {
    std::string handshake;
    std::string conditions;
    std::map<const Setting*, std::string> context;
  };

  std::string common_;
  std::map<std::uint32_t, Label> labels_;
};

/// The user's label for the value of `setting`, or else its text. `(modelled)` follows where that applies.
[[nodiscard]] std::string format_setting_value(const Setting& setting, const Cell& cell);

/// `format_setting_value` after the setting's key, unless the value of `group` or `cert` says enough: `rtt 10ms`.
[[nodiscard]] std::string format_named_value(const Setting& setting, const Cell& cell);

/// Whether the cell models its CPU time, or an algorithm by its size.
[[nodiscard]] bool has_modelled_part(const Cell& cell);

/// `format_setting_value` for `group`.
[[nodiscard]] std::string format_group(const Cell& cell);

enum class CertificateLabel : bool { omit, include };

/// The settings of one cell, as `CellLabels::common` lists them, or its experiment's name if that leaves nothing.
[[nodiscard]] std::string format_settings(Cell cell, RunKind source, CertificateLabel certificate);

/// Removes `item` from a label, whose items are separated by commas.
[[nodiscard]] std::string remove_label_item(std::string_view label, std::string_view item);

}  // namespace pqshake::report
