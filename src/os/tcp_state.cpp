#include "os/tcp_state.h"

#include <linux/sockios.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/ioctl.h>

#include "base/error.h"

namespace pqshake::os {
namespace {

bool has_queued_bytes(const TcpSocket& socket, unsigned long request) {
  int byte_count = 0;
  check_syscall(::ioctl(socket.get_fd(), request, &byte_count), "read a socket's send queue");
  return byte_count > 0 || socket.has_backlog();
}

}  // namespace

bool has_left_slow_start(const TcpSocket& socket) {
  constexpr std::uint32_t infinite_threshold = 0x7fffffff;  // TCP_INFINITE_SSTHRESH
  tcp_info info{};
  socklen_t size = sizeof info;
  check_syscall(::getsockopt(socket.get_fd(), IPPROTO_TCP, TCP_INFO, &info, &size), "read a socket's state");
  return info.tcpi_snd_ssthresh < infinite_threshold;
}

bool has_unsent_bytes(const TcpSocket& socket) { return has_queued_bytes(socket, SIOCOUTQNSD); }
bool has_unacknowledged_bytes(const TcpSocket& socket) { return has_queued_bytes(socket, SIOCOUTQ); }

}  // namespace pqshake::os
