#pragma once

#include <optional>
#include <vector>

#include "base/units.h"
#include "model/host.h"
#include "protocol/packet.h"

namespace pqshake::remote {

[[nodiscard]] Host to_numeric_host(const protocol::SocketAddress& address);
[[nodiscard]] bool is_loopback(const protocol::Address& address);

/// The host's distinct addresses, in the system's order of preference. Throws `InputError`.
[[nodiscard]] std::vector<protocol::SocketAddress> resolve_host(const Host& host, std::optional<IpVersion> ip_version,
                                                                Duration timeout);

}  // namespace pqshake::remote
