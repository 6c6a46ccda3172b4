#pragma once

#include <string>

#include "protocol/packet.h"

namespace pqshake::protocol {

/// `AF_INET` or `AF_INET6`.
[[nodiscard]] std::uint8_t get_address_family(IpVersion version);

[[nodiscard]] std::string format_address(const Address& address);
/// `192.0.2.1:443` or `[2001:db8::1]:443`.
[[nodiscard]] std::string format_address(const SocketAddress& socket);

}  // namespace pqshake::protocol
