#pragma once

#include <string_view>

#include "model/cell.h"

namespace pqshake {

/// Whether the setting `key` affects a handshake's bytes or their segmentation.
[[nodiscard]] bool is_wire_setting(std::string_view key);

/// Returns a cell of one sample with the wire settings of `cell`, a fixed RTT and no loss.
[[nodiscard]] Cell make_wire_cell(const Cell& cell);

}  // namespace pqshake
