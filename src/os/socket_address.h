#pragma once

#include <sys/socket.h>

#include "protocol/packet.h"

namespace pqshake::os {

/// An address in the form that system calls take and fill in.
struct SystemAddress {
  sockaddr_storage storage{};
  socklen_t size = sizeof storage;

  [[nodiscard]] sockaddr* get_sockaddr() { return reinterpret_cast<sockaddr*>(&storage); }
};

[[nodiscard]] SystemAddress to_system_address(const protocol::SocketAddress& address);
[[nodiscard]] protocol::SocketAddress from_system_address(const SystemAddress& address);

}  // namespace pqshake::os
