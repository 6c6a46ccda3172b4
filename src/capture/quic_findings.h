#pragma once

#include <optional>

#include "capture/connection.h"
#include "capture/evidence.h"
#include "capture/quic_log.h"

namespace pqshake::capture {

/// The handshake with its verdict and findings. Nothing if the capture lacks the start of the ClientHello.
[[nodiscard]] std::optional<CapturedHandshake> analyze_quic_handshake(const QuicLog& log, Cutoff cutoff);

}  // namespace pqshake::capture
