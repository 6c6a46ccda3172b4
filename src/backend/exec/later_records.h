#pragma once

#include <optional>

#include "backend/exec/observed_handshake.h"
#include "capture/later_exchanges.h"

namespace pqshake::exec {

/// Examines the records that follow a complete handshake on its connection. Times run from `handshake.origin`.
[[nodiscard]] std::optional<capture::LaterExchanges> find_later_exchanges(const ObservedHandshake& handshake);

}  // namespace pqshake::exec
