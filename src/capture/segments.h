#pragma once

#include "capture/connection.h"
#include "capture/stream.h"

namespace pqshake::capture {

inline constexpr std::size_t ethernet_mtu = 1500;

/// Fills in the TCP side of a flight: the packets that carried it, and how much a full one holds.
void add_segments(Flight& flight, const ReassembledStream& sent, const ControlState& receiver);

}  // namespace pqshake::capture
