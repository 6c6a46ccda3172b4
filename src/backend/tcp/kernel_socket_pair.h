#pragma once

#include <optional>
#include <utility>

#include "backend/tcp/socket_pair.h"
#include "os/tcp_state.h"
#include "os/worker_network.h"

namespace pqshake::tcp {

/// Two Linux sockets in a worker's network.
class KernelSocketPair final : public SocketPair {
 public:
  KernelSocketPair(os::ConnectionEndpoints endpoints, os::PacketSocket& packet_socket, bool nodelay)
      : hosts_{endpoints.hosts},
        packet_socket_{packet_socket},
        client_address_{endpoints.client_address},
        server_address_{endpoints.server_address},
        nodelay_{nodelay},
        sockets_{{std::move(endpoints.client), std::nullopt}} {}

  [[nodiscard]] const protocol::SocketAddress& get_client_address() const override { return client_address_; }

  void connect_client() override { sockets_[Side::client]->connect_to(server_address_); }

  void accept_connection() override {
    while (auto accepted = hosts_.listener.accept_connection()) {
      // Another connection can be in the queue only if the kernel deferred a packet. That sample is marked as disturbed
      // when it finds no data.
      if (accepted->peer != client_address_) continue;
      accepted->stream.set_nodelay(nodelay_);
      sockets_[Side::server] = std::move(accepted->stream);
      return;
    }
  }

  [[nodiscard]] bool deliver_datagram(Side side, ByteView datagram) override {
    return packet_socket_.send_packet(hosts_.pair.get_transit_device(side), datagram);
  }

  void close_sockets() override {
    for (auto& socket : sockets_.values) socket.reset();
  }

  [[nodiscard]] bool is_open(Side side) const override { return sockets_[side].has_value(); }

  void write_bytes(Side side, ByteView bytes) override { sockets_[side]->write_bytes(bytes); }
  void flush_backlog(Side side) override { sockets_[side]->flush_backlog(); }
  std::size_t read_bytes(Side side, ByteBuffer& input) override { return sockets_[side]->read_bytes(input); }

  [[nodiscard]] std::optional<std::string> get_failure(Side side) const override {
    return sockets_[side]->get_failure();
  }
  [[nodiscard]] bool has_backlog(Side side) const override { return sockets_[side]->has_backlog(); }
  [[nodiscard]] bool has_unsent_bytes(Side side) const override { return os::has_unsent_bytes(*sockets_[side]); }
  [[nodiscard]] bool has_left_slow_start(Side side) const override { return os::has_left_slow_start(*sockets_[side]); }
  [[nodiscard]] CongestionState read_congestion_state(Side side) const override {
    return sockets_[side]->read_congestion_state();
  }

 private:
  os::ListeningHostPair& hosts_;
  os::PacketSocket& packet_socket_;
  protocol::SocketAddress client_address_;
  protocol::SocketAddress server_address_;
  bool nodelay_;
  PerSide<std::optional<os::TcpSocket>> sockets_;
};

}  // namespace pqshake::tcp
