#pragma once

#include "base/bytes.h"
#include "model/cell.h"
#include "model/sample.h"

namespace pqshake::analysis {

/// A pcapng file with the headers of every packet, including lost ones, each with its send time and a comment on its
/// content and delivery. Addresses, ports and checksums are synthetic, because a trace has none. If `sample`
/// has a capture, the file has its whole packets and its secrets.
[[nodiscard]] ByteBuffer encode_trace_pcapng(const Sample& sample, const Cell& cell);

}  // namespace pqshake::analysis
