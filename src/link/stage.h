#pragma once

#include <concepts>
#include <cstdint>
#include <optional>

#include "base/bytes.h"
#include "base/random.h"
#include "model/cell.h"
#include "model/trace.h"

namespace pqshake::link {

/// An ICMP error or a TCP reset that a stage returns to the sender of a dropped datagram. It is never lost.
struct HopReply {
  ByteBuffer datagram;
  Duration arrival_time{};
};

/// What a link did to one datagram.
struct LinkResult {
  Fate fate = Fate::delivered;
  Duration queueing_time{};       // Waiting for earlier packets at the bottleneck.
  Duration cross_traffic_time{};  // The part of that wait which it would not have had without cross traffic.
  Duration serialization_time{};  // Its own transmission at the bottleneck's rate.
  Duration arrival_time{};        // Of its last bit. 0 unless it is delivered.
  std::optional<HopReply> reply;

  [[nodiscard]] Duration get_bottleneck_time() const { return queueing_time + serialization_time; }
};

/// One IP datagram on its way through the stages of a link.
struct Transit {
  ByteSpan datagram;                 // From the IP header on. A stage may rewrite it.
  std::uint32_t index{};             // Among the link's datagrams, from 0, counting the dropped ones.
  std::uint64_t draw_index = index;  // Selects its random draws: see `DrawIndexStage`.
  Duration send_time{};
  LinkResult result{.arrival_time = send_time};  // `arrival_time` is when it leaves the latest stage.

  /// Later stages do not see a dropped datagram.
  void drop_datagram(Fate fate) {
    result.fate = fate;
    result.arrival_time = {};
  }

  /// Hops lie halfway along the path, so a reply takes one one-way delay from the end of the serialization.
  void send_reply(ByteBuffer reply, Duration one_way_delay) {
    result.reply = {std::move(reply), send_time + result.get_bottleneck_time() + one_way_delay};
  }
};

/// What each stage of a link is built from. A stage copies the values that it needs.
struct StageConfig {
  const PathSpec& path;
  Direction direction;
  RandomKey key;       // Of this direction. Each stage derives its own, so a new stage changes no other's draws.
  double trace_phase;  // In [0, 1). The directions share it, because a pair of traces was recorded at the same time.
};

/// A stage reads no clock and does no I/O. If its settings are absent, it leaves every datagram unchanged.
template <class T>
concept Stage = std::constructible_from<T, const StageConfig&> &&
                requires(T stage, Transit& transit) { stage.process_datagram(transit); };

}  // namespace pqshake::link
