#pragma once

#include <span>
#include <vector>

#include "analysis/thresholds.h"
#include "model/cell.h"

namespace pqshake::workflow {

/// Scans `range` with real handshakes for each cell, with its wire settings only. The scan starts no lower than IPv6
/// and QUIC allow.
[[nodiscard]] std::vector<analysis::CellThresholds> measure_thresholds(std::span<const Cell> cells,
                                                                       analysis::MtuRange range);

}  // namespace pqshake::workflow
