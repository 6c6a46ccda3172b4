#include "protocol/address_text.h"

#include <arpa/inet.h>

#include <array>
#include <format>

namespace pqshake::protocol {

std::uint8_t get_address_family(IpVersion version) { return version == IpVersion::v4 ? AF_INET : AF_INET6; }

std::string format_address(const Address& address) {
  std::array<char, INET6_ADDRSTRLEN> letters{};
  return ::inet_ntop(get_address_family(address.version), address.octets.data(), letters.data(), letters.size());
}

std::string format_address(const SocketAddress& socket) {
  const std::string host = format_address(socket.address);
  if (socket.address.version == IpVersion::v6) return std::format("[{}]:{}", host, socket.port);
  return std::format("{}:{}", host, socket.port);
}

}  // namespace pqshake::protocol
