#pragma once

#include <map>

#include "os/hosts.h"
#include "os/packet_socket.h"
#include "os/tcp_socket.h"

namespace pqshake::os {

/// A client host and a server host that listens.
struct ListeningHostPair {
  ListeningHostPair(TransitNamespace& transit, const TcpSpec& tcp);

  HostPair pair;
  TcpListener listener;
};

/// The hosts and addresses of one connection, with the client's socket bound and ready to connect.
struct ConnectionEndpoints {
  ListeningHostPair& hosts;
  TcpSocket client;
  protocol::SocketAddress client_address;
  protocol::SocketAddress server_address;
};

/// One worker's private network. Only the thread that constructed it may use it; it changes that thread's namespace.
class WorkerNetwork {
 public:
  explicit WorkerNetwork(int max_mtu) : transit_{max_mtu}, packet_socket_{max_mtu} {}

  ListeningHostPair& get_host_pair(const TcpSpec& tcp);
  [[nodiscard]] ConnectionEndpoints create_endpoints(const Cell& cell, std::uint16_t client_port);
  [[nodiscard]] PacketSocket& get_packet_socket() { return packet_socket_; }
  void add_tcp_counters(Counters& sums);

 private:
  TransitNamespace transit_;
  PacketSocket packet_socket_;
  std::map<TcpSpec, ListeningHostPair> hosts_;
  const ListeningHostPair* entered_pair_ = nullptr;  // The pair whose client namespace the thread is in.
};

}  // namespace pqshake::os
