#pragma once

#include <cstdint>
#include <list>
#include <map>
#include <string>
#include <string_view>
#include <unordered_map>

#include "base/bytes.h"
#include "capture/connection.h"
#include "capture/endpoint_pair.h"
#include "capture/flow.h"
#include "capture/key_log.h"
#include "capture/quic_dissector.h"

namespace pqshake::capture {

struct Frame {
  std::uint64_t number = 0;  // From 1, as Wireshark counts.
  Duration time{};
  ByteView ip_packet;
};

/// What was not a handshake.
struct SkippedCounts {
  std::uint64_t other_packets = 0;         // Neither TCP nor QUIC.
  std::uint64_t other_connections = 0;     // TCP without a ClientHello.
  std::uint64_t lost_openings = 0;         // Those of them that look like TLS with its ClientHello missing.
  protocol::SocketAddress a_lost_opening;  // The sender of the first packet of one such connection.
  std::map<std::string_view, std::uint64_t> other_connection_kinds;  // Those of them that could be identified.
};

/// Finds the TLS handshakes in IP packets, which may come from a file or live, and in any order.
class Dissector {
 public:
  /// Gets each handshake once: when it is over, or at `finish`.
  using Sink = HandshakeSink;

  static constexpr std::size_t default_memory_bytes = std::size_t{64} << 20U;

  /// `keys` may grow while packets come. When the open connections of one transport fill `memory`, the longest idle is
  /// evicted.
  Dissector(const KeyLog& keys, Sink sink, std::size_t memory = default_memory_bytes)
      : secrets_{keys}, sink_{std::move(sink)}, memory_limit_{memory}, quic_{secrets_, sink_, memory} {}
  Dissector(const Dissector&) = delete;
  Dissector& operator=(const Dissector&) = delete;

  /// Returns whether the frame is TCP, or QUIC that is read or counted in `get_unread_quic_counts`.
  bool add_frame(const Frame& frame);
  /// Passes to the sink the handshakes that have had no packet for 30 s.
  void evict_idle_flows();
  /// Passes to the sink all open handshakes. Those that got no answer have waited until `time`, or until the
  /// last packet if that is later.
  void finish_flows(Duration time = Duration::min());

  [[nodiscard]] const SkippedCounts& get_skipped_counts() const { return skipped_; }
  [[nodiscard]] std::map<std::string, std::uint64_t> get_unread_quic_counts() const {
    return quic_.get_unread_counts();
  }

 private:
  using Flows = std::list<TcpFlow>;
  using Openings = std::array<std::optional<std::uint32_t>, 2>;

  void add_segment(const protocol::TcpSegment& segment, const Frame& frame);
  [[nodiscard]] bool is_of_retired_flow(const EndpointPair& key, const protocol::TcpSegment& segment);
  void retire_flow(Flows::iterator flow, TcpFlow::Analysis reading);
  [[nodiscard]] bool has_idle_flow() const;
  void evict_flow(Flows::iterator flow, Cutoff::Reason reason);

  SecretIndex secrets_;
  Sink sink_;
  std::size_t memory_limit_;
  std::size_t memory_ = 0;
  Duration now_ = Duration::min();
  Flows flows_;  // The longest idle first.
  std::unordered_map<EndpointPair, Flows::iterator, EndpointPairHash> open_;
  std::unordered_map<EndpointPair, Openings, EndpointPairHash>
      retired_;  // So that the rest of their packets cost one look-up.
  std::unordered_map<EndpointPair, Openings, EndpointPairHash> retired_earlier_;
  SkippedCounts skipped_;
  QuicDissector quic_;
};

}  // namespace pqshake::capture
