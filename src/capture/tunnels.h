#pragma once

#include <cstdint>

#include "base/bytes.h"
#include "capture/ip_header.h"
#include "capture/layer.h"

namespace pqshake::capture {

/// Returns the payload of the tunnel that an unfragmented, non-TCP packet belongs to, or the name of its protocol.
[[nodiscard]] Layer parse_ip_payload(const IpHeader& header);

/// `has_sequence_number` distinguishes ERSPAN type II from type I, which has no header.
[[nodiscard]] Layer parse_gre_payload(std::uint16_t protocol, bool has_sequence_number, ByteView payload);

[[nodiscard]] Layer parse_tzsp(ByteView bytes);

}  // namespace pqshake::capture
