#pragma once

#include <cstdint>
#include <optional>

#include "base/units.h"

namespace pqshake::link {

inline constexpr std::int64_t cross_traffic_packet_bytes = 1500;

/// A tail-drop queue in front of a transmitter with a constant rate.
struct QueueSpec {
  Rate rate;
  std::optional<std::int64_t> capacity_bytes;  // Empty: unlimited.

  /// The serialization time of one packet of cross traffic.
  [[nodiscard]] Duration compute_packet_time() const {
    return compute_serialization_time(cross_traffic_packet_bytes, rate);
  }
  /// The backlog of a full queue.
  [[nodiscard]] Duration compute_capacity_time() const {
    return capacity_bytes ? compute_serialization_time(*capacity_bytes, rate) : Duration::max();
  }
};

/// One of the connection's own datagrams that the queue has accepted.
struct QueuedDatagram {
  Duration enqueue_time;
  Duration serialization_time;
  Duration departure_time;  // Of its last bit.
};

}  // namespace pqshake::link
