#pragma once

#include "os/tcp_socket.h"

// Queries of a TCP socket's send state.

namespace pqshake::os {

/// Whether the slow-start threshold has been set, by HyStart or by a loss.
[[nodiscard]] bool has_left_slow_start(const TcpSocket& socket);

/// Whether written bytes still wait for the window or for pacing.
[[nodiscard]] bool has_unsent_bytes(const TcpSocket& socket);

[[nodiscard]] bool has_unacknowledged_bytes(const TcpSocket& socket);

}  // namespace pqshake::os
