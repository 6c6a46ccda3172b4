#pragma once

#include <optional>
#include <span>
#include <vector>

#include "analysis/anatomy.h"
#include "base/output_file.h"
#include "model/cell.h"

namespace pqshake::workflow {

/// `make_wire_cell`, with a short timeout if the path may drop the handshake silently.
[[nodiscard]] Cell make_anatomy_cell(const Cell& cell);

/// Returns copies of `cell` with each larger ClientHello: stock OpenSSL's and a browser's. Returns none if its hello is
/// padded, or if `all_cells` differ in their hellos.
[[nodiscard]] std::vector<Cell> make_other_hello_cells(const Cell& cell, std::span<const Cell> all_cells);

/// Measures one handshake for each cell, with its wire settings only. `pcap` gets their packets and secrets as pcapng.
[[nodiscard]] std::vector<analysis::HandshakeAnatomy> measure_anatomy(std::span<const Cell> cells,
                                                                      const std::optional<OutputFile>& pcap = {});

}  // namespace pqshake::workflow
