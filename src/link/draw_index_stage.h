#pragma once

#include <array>
#include <cstdint>
#include <limits>

#include "link/stage.h"
#include "protocol/packet.h"

namespace pqshake::link {

/// Sets `Transit::draw_index`, so that packets with the same role in two handshakes get the same random draws, however
/// many other packets each handshake has. No index is used twice, so the draws of one link stay independent.
class DrawIndexStage {
 public:
  explicit DrawIndexStage(const StageConfig& config)
      : indexing_{config.path.draw_indexing},
        max_segment_bytes_{static_cast<std::size_t>(config.path.mss_clamp.value_or(std::numeric_limits<int>::max()))} {}

  void process_datagram(Transit& transit);

 private:
  /// The packets of a class cost about the same when they are lost.
  enum class PacketClass : std::uint8_t {
    opening,  // A SYN, or a full-sized UDP datagram such as a QUIC Initial.
    acknowledgement,
    full_segment,
    tail_segment,  // The short last segment of a write. Only a timer can detect its loss.
    retransmission,
  };

  [[nodiscard]] PacketClass classify_segment(const protocol::TcpSegment& segment);
  [[nodiscard]] static PacketClass classify_by_size(std::size_t ip_bytes);

  DrawIndexing indexing_;
  std::size_t max_segment_bytes_;  // Payload and options, as the MSS counts them.
  std::uint32_t next_seq_ = 0;
  std::uint32_t flight_ack_ = 0;                    // The acknowledgement number with which the current flight started.
  std::uint64_t flight_index_ = 0;                  // A flight starts with the first new data after data from the peer.
  std::array<std::uint32_t, 5> counts_by_class_{};  // In the current flight.
};

}  // namespace pqshake::link
