#pragma once

#include <span>
#include <vector>

#include "analysis/drop_map.h"

namespace pqshake::workflow {

inline constexpr std::size_t max_drop_packet_count = 500;
inline constexpr std::uint32_t default_drop_trial_count = 5;

/// One map for each cell, whose own loss is left out. Each packet is lost in `trials` handshakes. It takes little more
/// than a second of waiting, however many cells there are. Throws `Error` if a cell fails without any loss, and
/// `InputError` if it has too many packets.
[[nodiscard]] std::vector<analysis::DropMap> measure_drop_maps(std::span<const Cell> cells,
                                                               std::uint32_t trials = default_drop_trial_count);

/// Measures one map for each set of `cells` that differ only in loss, with `Cell::samples` trials for each packet, and
/// predicts the effect of each cell's loss.
[[nodiscard]] std::vector<analysis::DropMap> measure_and_predict_drops(std::span<const Cell> cells);

/// `cell` with no loss but that of `packet`, if there is one.
[[nodiscard]] Cell drop_trial(Cell cell, std::optional<PacketPosition> packet, std::uint32_t trials);

}  // namespace pqshake::workflow
