#pragma once

#include <deque>
#include <map>
#include <span>
#include <vector>

#include "backend/exec/recorded_flow.h"
#include "backend/exec/send_queue_monitor.h"
#include "link/path.h"
#include "link/tracer.h"
#include "os/hosts.h"
#include "os/packet_socket.h"
#include "os/socket_table.h"

namespace pqshake::exec {

/// Two hosts for external programs, and the path between them, on the wall clock. It belongs to the thread
/// that made it, which it moves between namespaces.
class Relay {
 public:
  /// Further connections cross the path too, but are not recorded.
  static constexpr std::size_t max_recorded_connections = 64;

  explicit Relay(int max_mtu);

  /// Each connection that the client opens from now on gets the cell's path. `cell` must last until `end_run`.
  void begin_run(const Cell& cell, RandomKey key);
  /// Forwards packets until `until`, or until one of `fds` is readable or a signal comes.
  void forward_until(Instant until, std::span<const int> fds);
  /// What is left of the connections passes without delay or loss, so that they close before the next ones open.
  /// So do the packets lost last: a server that takes one client at a time would wait for their retransmission.
  void end_run();

  /// Until the next `begin_run`. The send queues are of no interest once the timed handshake is over.
  void stop_polling() { is_polling_ = false; }

  /// Whether no delivery is due within 1 ms, so that other work delays no packet.
  [[nodiscard]] bool has_idle_time() const;
  /// Since `begin_run`, in the order opened. Their addresses are stable until the next `begin_run`.
  [[nodiscard]] std::span<const RecordedFlow> get_flows() const { return recorded_; }
  [[nodiscard]] const os::Namespace& get_namespace(Side side) const { return hosts_.get_namespace(side); }
  [[nodiscard]] std::vector<os::ListeningSocket> list_listeners() { return sockets_[Side::server].list_listeners(); }

 private:
  struct Flow {
    std::size_t number;
    std::uint32_t initial_seq;
    Instant opened;
    link::Path path;
    link::Tracer tracer;
    Duration clock{};
  };

  /// Locates a packet in `recorded_`.
  struct PacketIndex {
    std::size_t connection;
    std::uint32_t index;
  };

  struct PendingDelivery {
    Side to;
    ByteBuffer bytes;
    std::optional<PacketIndex> packet_index;
  };

  struct MonitoredConnection {
    PerSide<protocol::SocketAddress> addresses;
    PerSide<SendQueueMonitor> monitors{{SendQueueMonitor{Side::client}, SendQueueMonitor{Side::server}}};
  };

  /// Polls the send queues that are due, unless that would delay a packet. Returns when the next is due.
  Instant poll_due_send_queues();
  void poll_before_delivery(const PendingDelivery& delivery, Instant due);
  void poll_send_queue(std::size_t connection_index, Side side);
  void deliver_due_packets(Instant time);
  /// `cause` was delivered just now, so what its receiver has sent meanwhile may be the kernel's reply.
  void receive_packets(std::optional<PacketIndex> cause = {});
  [[nodiscard]] Flow* find_or_open_flow(Side from, const protocol::TcpSegment& segment, Instant sent);
  void forward_packet(Flow& flow, Side from, os::ReceivedPacket frame, const protocol::TcpSegment& segment,
                      std::optional<PacketIndex> cause);
  void schedule_delivery(const Flow& flow, TracedPacket traced, ByteBuffer bytes);
  [[nodiscard]] RecordedFlow* find_recorded_flow(const Flow& flow);

  os::TransitNamespace transit_;
  os::PacketSocket packet_socket_;
  os::HostPair hosts_;
  PerSide<os::SocketTable> sockets_;
  const Cell* cell_ = nullptr;
  RandomKey key_{0};
  std::size_t flow_count_ = 0;
  std::map<std::array<protocol::SocketAddress, 2>, Flow> flows_;
  std::vector<RecordedFlow> recorded_;
  std::vector<MonitoredConnection> monitored_;  // One for each of `recorded_`.
  bool is_polling_ = false;
  std::multimap<Instant, PendingDelivery> in_flight_;
  std::deque<PendingDelivery> lost_;
};

}  // namespace pqshake::exec
