#pragma once

#include <cstdint>
#include <list>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "capture/endpoint_pair.h"
#include "capture/evidence.h"
#include "capture/quic_flow.h"

namespace pqshake::capture {

/// Assigns UDP datagrams to QUIC connections, and passes on each handshake once.
class QuicDissector {
 public:
  static constexpr std::size_t max_flows_per_pair = 256;

  /// `secrets` and `sink` must outlive it. When open connections fill `memory_limit`, the longest idle is evicted.
  QuicDissector(SecretIndex& secrets, const HandshakeSink& sink, std::size_t memory_limit)
      : context_{secrets}, sink_{sink}, memory_limit_{memory_limit} {}

  /// Returns whether `udp` belongs to a QUIC handshake or to the rest of its connection, or was counted as unread.
  bool add_datagram(const protocol::UdpDatagram& udp, std::uint64_t frame, Duration time);
  void evict_idle_flows(Duration now);
  void finish_flows(Duration now);

  /// The QUIC datagrams that could not be read, by reason.
  [[nodiscard]] std::map<std::string, std::uint64_t> get_unread_counts() const;

 private:
  using Flows = std::list<QuicFlow>;
  using PairFlows = std::vector<Flows::iterator>;  // The oldest first.

  bool dispatch_datagram(const protocol::UdpDatagram& udp, std::uint64_t frame, Duration time, bool is_offloaded);
  void dispatch_initial(const QuicDatagram& datagram, const EndpointPair& pair);
  bool dispatch_other_packet(const QuicDatagram& datagram, const EndpointPair& pair);
  [[nodiscard]] std::span<const Flows::iterator> get_open_flows(const EndpointPair& pair) const;
  [[nodiscard]] bool open_flow(const QuicDatagram& datagram, const EndpointPair& pair);
  void add_to_flow(Flows::iterator flow, const QuicDatagram& datagram);
  void enforce_limits(Flows::iterator flow);
  void evict_flow(Flows::iterator flow, Cutoff::Reason reason);
  void remove_flow(Flows::iterator flow);
  [[nodiscard]] bool has_idle_flow() const;
  void remember_key(std::uint64_t key);
  [[nodiscard]] bool is_remembered(std::uint64_t key);
  [[nodiscard]] bool is_retired_id(const EndpointPair& pair, ByteView id);

  QuicFlow::Context context_;
  const HandshakeSink& sink_;
  std::size_t memory_limit_;
  std::size_t memory_bytes_ = 0;
  Duration now_ = Duration::min();
  Flows flows_;  // The longest idle first.
  std::unordered_map<EndpointPair, PairFlows, EndpointPairHash> open_;
  /// Hashes of the endpoint pairs and connection IDs of reported connections, in two generations.
  std::unordered_set<std::uint64_t> recent_keys_;
  std::unordered_set<std::uint64_t> earlier_keys_;
  bool has_seen_negotiation_ = false;
  std::map<std::string_view, std::uint64_t> fault_counts_;
  std::map<std::string_view, std::uint64_t> unread_counts_;
};

}  // namespace pqshake::capture
