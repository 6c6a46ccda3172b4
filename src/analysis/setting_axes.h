#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "model/records.h"
#include "model/settings.h"

// Which cells differ in one setting and in nothing else.

namespace pqshake::analysis {

struct SettingAxis {
  const Setting* setting;
  std::vector<const Setting*> members;  // `setting`, or the two directions that it sets.
  /// Plans often change these together with `setting`: `also_offer` with `group`, or `server_cpu` with `client_cpu`.
  /// They may differ for a cell that otherwise has nothing to be compared with.
  std::vector<const Setting*> companions;
};

[[nodiscard]] SettingAxis make_setting_axis(const Setting& setting);

/// `loss` for `loss_up`, and `setting` itself if it has no direction.
[[nodiscard]] const Setting* get_bidirectional_setting(const Setting* setting);

/// Whether the cell has the user's chain, of which the default of `chain` sends every certificate.
[[nodiscard]] inline bool sends_whole_chain(const Cell& cell) {
  return cell.handshake.files.contains("cert") && cell.handshake.chain == HandshakeSpec{}.chain;
}

/// Cells that differ only along one axis, in the order of the plan. The first is the baseline of the others.
using AxisLine = std::vector<std::uint32_t>;

/// The settings of some cells, for comparing them. A setting that does not apply to a cell equals any value.
class SettingMatrix {
 public:
  SettingMatrix(std::span<const Cell> cells, RunKind source);

  /// The axes on which the cells at `indices` differ: `group`, the other handshake settings, and then the rest.
  [[nodiscard]] std::vector<SettingAxis> list_varying_axes(std::span<const std::uint32_t> indices) const;

  /// The lines of at least two cells among those at `indices`.
  [[nodiscard]] std::vector<AxisLine> find_lines(const SettingAxis& axis, std::span<const std::uint32_t> indices) const;

  /// The members of `axis` in which the two cells differ.
  [[nodiscard]] std::vector<const Setting*> list_differing_settings(const SettingAxis& axis, std::uint32_t first,
                                                                    std::uint32_t second) const;

 private:
  struct Value {
    std::string text;
    bool applies = true;
    bool is_from_path = false;  // A path setting that the cell's named path, or the default path, has set.
  };

  [[nodiscard]] std::vector<AxisLine> group_into_lines(const SettingAxis& axis, std::span<const std::uint32_t> indices,
                                                       std::span<const Setting* const> ignored) const;
  /// With `ignores_path`, values that two different paths have set count as equal.
  [[nodiscard]] bool has_equal_value(std::uint32_t first, std::uint32_t second, const Setting& setting,
                                     bool ignores_path) const;

  std::vector<std::vector<Value>> rows_;  // By cell, and then in the order of `get_all_settings`.
};

}  // namespace pqshake::analysis
