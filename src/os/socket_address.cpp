#include "os/socket_address.h"

#include <netinet/in.h>

#include <cstring>

namespace pqshake::os {

SystemAddress to_system_address(const protocol::SocketAddress& address) {
  SystemAddress result;
  const auto store = [&](auto& family_specific, auto& host) {
    std::memcpy(&host, address.address.octets.data(), sizeof host);
    std::memcpy(&result.storage, &family_specific, sizeof family_specific);
    result.size = sizeof family_specific;
  };
  if (address.address.version == IpVersion::v4) {
    sockaddr_in v4{.sin_family = AF_INET, .sin_port = htons(address.port)};
    store(v4, v4.sin_addr);
  } else {
    sockaddr_in6 v6{.sin6_family = AF_INET6, .sin6_port = htons(address.port)};
    store(v6, v6.sin6_addr);
  }
  return result;
}

protocol::SocketAddress from_system_address(const SystemAddress& address) {
  protocol::SocketAddress result;
  const auto load = [&](IpVersion version, const auto& host, in_port_t port) {
    result.address.version = version;
    std::memcpy(result.address.octets.data(), &host, sizeof host);
    result.port = ntohs(port);
  };
  if (address.storage.ss_family == AF_INET) {
    const auto& v4 = reinterpret_cast<const sockaddr_in&>(address.storage);
    load(IpVersion::v4, v4.sin_addr, v4.sin_port);
  } else {
    const auto& v6 = reinterpret_cast<const sockaddr_in6&>(address.storage);
    load(IpVersion::v6, v6.sin6_addr, v6.sin6_port);
  }
  return result;
}

}  // namespace pqshake::os
