#include "os/tcp_socket.h"

#include <netinet/in.h>
#include <netinet/tcp.h>

#include <algorithm>
#include <array>

#include "base/error.h"
#include "os/socket_address.h"
#include "protocol/address_text.h"

namespace pqshake::os {
namespace {

constexpr int socket_flags = SOCK_NONBLOCK | SOCK_CLOEXEC;

template <class Value>
void set_option(int socket, int level, int name, const Value& value) {
  check_syscall(::setsockopt(socket, level, name, &value, sizeof value), "set a socket option");
}

}  // namespace

TcpSocket TcpSocket::open_socket(IpVersion version) {
  return TcpSocket{FileDescriptor{
      check_syscall(::socket(protocol::get_address_family(version), SOCK_STREAM | socket_flags, 0), "open a socket")}};
}

void TcpSocket::bind_address(const protocol::SocketAddress& local) {
  SystemAddress address = to_system_address(local);
  check_syscall(::bind(get_fd(), address.get_sockaddr(), address.size), "bind a socket");
}

void TcpSocket::set_nodelay(bool is_enabled) { set_option(get_fd(), IPPROTO_TCP, TCP_NODELAY, is_enabled ? 1 : 0); }

void TcpSocket::set_abortive_close() {
  set_option(get_fd(), SOL_SOCKET, SO_LINGER, linger{.l_onoff = 1, .l_linger = 0});
}

void TcpSocket::connect_to(const protocol::SocketAddress& remote) {
  SystemAddress address = to_system_address(remote);
  if (::connect(get_fd(), address.get_sockaddr(), address.size) < 0) record_error();
}

void TcpSocket::write_bytes(ByteView bytes) {
  if (!has_backlog()) bytes = bytes.subspan(send_bytes(bytes));
  backlog_.insert(backlog_.end(), bytes.begin(), bytes.end());
}

void TcpSocket::flush_backlog() {
  if (!has_backlog()) return;
  flushed_byte_count_ += send_bytes(ByteView{backlog_}.subspan(flushed_byte_count_));
  if (has_backlog()) return;
  backlog_.clear();
  flushed_byte_count_ = 0;
}

std::size_t TcpSocket::send_bytes(ByteView bytes) {
  const auto sent = ::send(get_fd(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
  if (sent < 0) record_error();
  return std::max<ssize_t>(sent, 0);
}

std::size_t TcpSocket::read_bytes(ByteBuffer& input, std::size_t limit) {
  thread_local std::array<std::uint8_t, 64 * 1024> chunk;  // C++26 would fill a local array on every call.
  std::size_t total = 0;
  while (total < limit) {
    const std::size_t requested_bytes = std::min(chunk.size(), limit - total);
    const auto received_bytes = ::recv(get_fd(), chunk.data(), requested_bytes, 0);
    if (received_bytes < 0) record_error();
    if (received_bytes == 0 && !failure_) failure_ = "Connection closed by peer";
    if (received_bytes <= 0) break;
    input.insert(input.end(), chunk.begin(), chunk.begin() + received_bytes);
    total += received_bytes;
    if (static_cast<std::size_t>(received_bytes) < requested_bytes) break;
  }
  return total;
}

void TcpSocket::record_error() {
  if (errno != EAGAIN && errno != EINPROGRESS && !failure_) failure_ = std::generic_category().message(errno);
}

CongestionState TcpSocket::read_congestion_state() const {
  tcp_info info{};
  socklen_t size = sizeof info;
  check_syscall(::getsockopt(get_fd(), IPPROTO_TCP, TCP_INFO, &info, &size), "read a socket's state");
  return CongestionState{info.tcpi_ca_state};
}

TcpListener::TcpListener(TcpSocket socket, const protocol::SocketAddress& local) : socket_{std::move(socket)} {
  constexpr int max_accept_queue_length = 65535;
  set_option(get_fd(), SOL_SOCKET, SO_REUSEADDR, 1);
  socket_.bind_address(local);
  check_syscall(::listen(get_fd(), max_accept_queue_length), "listen");
}

std::optional<AcceptedConnection> TcpListener::accept_connection() {
  SystemAddress peer;
  const int socket = ::accept4(get_fd(), peer.get_sockaddr(), &peer.size, socket_flags);
  if (socket < 0 && (errno == EAGAIN || errno == ECONNABORTED)) return std::nullopt;
  return AcceptedConnection{TcpSocket{FileDescriptor{check_syscall(socket, "accept a connection")}},
                            from_system_address(peer)};
}

}  // namespace pqshake::os
