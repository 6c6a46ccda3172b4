#pragma once

#include "capture/evidence.h"

namespace pqshake::capture {

/// In TLS 1.3 the client finishes first, so the server's acceptance of a client certificate needs evidence of its own.
[[nodiscard]] Completion assess_completion(const HandshakeEvidence& evidence);

}  // namespace pqshake::capture
