#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "base/bytes.h"

namespace pqshake::capture {

/// Names the protocol of a UDP datagram, from its header or a well-known port. The result is a string literal.
[[nodiscard]] std::optional<std::string_view> identify_udp_protocol(std::uint16_t source_port,
                                                                    std::uint16_t destination_port, ByteView payload);

}  // namespace pqshake::capture
