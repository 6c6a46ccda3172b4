#pragma once

#include <vector>

#include "capture/connection.h"
#include "capture/quic_log.h"

namespace pqshake::capture {

/// Divides a connection's datagrams into flights. Empty if the capture lacks the start of the ClientHello.
[[nodiscard]] std::vector<Flight> read_quic_flights(const QuicLog& log);

}  // namespace pqshake::capture
