#pragma once

#include <string_view>

#include "capture/stream.h"

namespace pqshake::capture {

/// If SQL Server's TDS or OpenVPN wraps the TLS records, removes their headers from both streams and returns the
/// protocol's name; otherwise returns an empty name. The bytes removed from a packet count with its TCP header.
[[nodiscard]] std::string_view remove_framing(PerSide<ReassembledStream>& streams);

}  // namespace pqshake::capture
