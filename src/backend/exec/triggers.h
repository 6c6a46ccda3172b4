#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "backend/exec/recorded_flow.h"

namespace pqshake::exec {

/// Fills in what made an external program, or its kernel, send `packet`. `just_delivered` is the one among
/// `earlier` that was being delivered at the time. `was_queued`: its first byte was seen in the send queue.
void infer_trigger(TracedPacket& packet, std::span<const RecordedPacket> earlier,
                   std::optional<std::uint32_t> just_delivered, bool was_queued);

}  // namespace pqshake::exec
