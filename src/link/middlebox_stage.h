#pragma once

#include <cstdint>
#include <optional>

#include "link/stage.h"
#include "protocol/packet.h"

namespace pqshake::link {

/// Drops or resets the client's data if the first TCP segment does not hold the whole ClientHello. Other protocols
/// pass.
class MiddleboxStage {
 public:
  explicit MiddleboxStage(const StageConfig& config)
      : action_{config.direction == Direction::up ? config.path.middlebox : Middlebox::none},
        one_way_delay_{config.path.rtt / 2} {}

  void process_datagram(Transit& transit);

 private:
  /// Returns whether to reject the segment.
  [[nodiscard]] bool inspect_segment(const protocol::TcpSegment& segment);

  Middlebox action_;
  Duration one_way_delay_;
  std::uint32_t first_payload_seq_ = 0;
  std::optional<bool> is_hello_split_;
};

}  // namespace pqshake::link
