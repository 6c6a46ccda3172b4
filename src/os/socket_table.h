#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "model/trace.h"
#include "os/namespaces.h"
#include "protocol/packet.h"

struct inet_diag_req_v2;
struct mnl_socket;
struct nlmsghdr;

namespace pqshake::os {

struct ListeningSocket {
  protocol::SocketAddress local;
  bool dual_stack = false;

  [[nodiscard]] bool accepts_address(const protocol::Address& destination) const;
};

struct SendQueue {
  std::uint32_t sent_bytes = 0;  // Of the stream, without retransmissions.
  std::uint32_t unsent_bytes = 0;
  bool is_held_by_nagle = false;  // The unsent bytes are less than a segment, and both windows have room for them.
  bool is_buffer_full = false;    // A further write would block.
};

/// Queries the TCP sockets of all processes in a namespace: sock_diag(7).
class SocketTable {
 public:
  /// Moves the calling thread into `network_namespace`.
  explicit SocketTable(const Namespace& network_namespace);

  [[nodiscard]] std::vector<ListeningSocket> list_listeners();
  /// `open` if there is no such socket.
  [[nodiscard]] CongestionState read_congestion_state(const protocol::SocketAddress& local,
                                                      const protocol::SocketAddress& remote);
  /// All zero if there is no such socket.
  [[nodiscard]] SendQueue read_send_queue(const protocol::SocketAddress& local, const protocol::SocketAddress& remote);

 private:
  using ResponseHandler = std::function<void(const nlmsghdr&)>;

  /// Negative, with `errno` set, if the kernel returns an error.
  int send_query(const inet_diag_req_v2& query, std::uint16_t flags, ResponseHandler handle_response);

  std::unique_ptr<mnl_socket, int (*)(mnl_socket*)> socket_;
};

}  // namespace pqshake::os
