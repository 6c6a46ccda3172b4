#include "backend/remote/udp_socket.h"

#include <netinet/in.h>
#include <sys/socket.h>

#include <cerrno>
#include <cstdint>
#include <system_error>

#include "base/error.h"
#include "os/socket_address.h"
#include "protocol/address_text.h"

namespace pqshake::remote {

UdpSocket::UdpSocket(const protocol::SocketAddress& peer)
    : socket_{check_syscall(
          ::socket(protocol::get_address_family(peer.address.version), SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0),
          "open a UDP socket")} {
  // RFC 9000, section 14: datagrams must not be fragmented.
  const bool is_ipv4 = peer.address.version == IpVersion::v4;
  static_assert(IP_PMTUDISC_DO == IPV6_PMTUDISC_DO);
  const int mode = IP_PMTUDISC_DO;
  check_syscall(::setsockopt(get_fd(), is_ipv4 ? SOL_IP : SOL_IPV6, is_ipv4 ? IP_MTU_DISCOVER : IPV6_MTU_DISCOVER,
                             &mode, sizeof mode),
                "disable fragmentation");
  os::SystemAddress address = os::to_system_address(peer);
  if (::connect(get_fd(), address.get_sockaddr(), address.size) < 0) record_error();
}

void UdpSocket::send_datagram(ByteView payload) {
  if (!failure_ && ::send(get_fd(), payload.data(), payload.size(), 0) < 0) record_error();
}

std::optional<ByteView> UdpSocket::receive_datagram() {
  thread_local ByteBuffer buffer(UINT16_MAX);
  const ssize_t size = ::recv(get_fd(), buffer.data(), buffer.size(), 0);
  if (size >= 0) return ByteView{buffer}.first(static_cast<std::size_t>(size));
  record_error();
  return std::nullopt;
}

void UdpSocket::record_error() {
  if (failure_ || errno == EAGAIN || errno == EINTR || errno == EMSGSIZE || errno == ENOBUFS) return;
  failure_ = std::generic_category().message(errno);
}

}  // namespace pqshake::remote
