#pragma once

#include <array>
#include <bit>
#include <chrono>
#include <cstdint>

#include "base/random.h"
#include "base/units.h"
#include "protocol/packet.h"

namespace pqshake::capture {

/// After this long without a packet, a connection is reported as it stands.
inline constexpr Duration flow_idle_timeout = std::chrono::seconds{30};

/// The two ends of a connection, the lesser first.
using EndpointPair = std::array<protocol::SocketAddress, 2>;

[[nodiscard]] inline EndpointPair make_endpoint_pair(const protocol::SocketAddress& one,
                                                     const protocol::SocketAddress& other) {
  return one < other ? EndpointPair{one, other} : EndpointPair{other, one};
}

struct EndpointPairHash {
  std::size_t operator()(const EndpointPair& pair) const {
    RandomKey hash{std::uint64_t{pair[0].port} << 16U | pair[1].port};
    for (const protocol::SocketAddress& end : pair) {
      for (const auto half : std::bit_cast<std::array<std::uint64_t, 2>>(end.address.octets))
        hash = hash.derive_key(half);
    }
    return hash.get_bits();
  }
};

}  // namespace pqshake::capture
