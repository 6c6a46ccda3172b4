#pragma once

#include <cstdint>
#include <utility>

#include "model/trace.h"

namespace pqshake {

/// What the kernel reported about data that an external program had written and TCP had not yet sent.
struct SendQueueEvent {
  enum class Kind : std::uint8_t {
    write,       // The program had written its stream up to `offset`.
    nagle_hold,  // The bytes from `offset` on were less than a segment, and both windows had room for them.
  };

  Kind kind = Kind::write;
  Side side = Side::client;
  Duration time{};  // Of the first observation.
  std::uint32_t offset = 0;
  bool operator==(const SendQueueEvent&) const = default;
};

// The trace of an external program has no steps, and stores these events in `Trace::writes`, in order of time.

[[nodiscard]] constexpr TracedWrite encode_send_queue_event(const SendQueueEvent& event) {
  return {2U * std::to_underlying(event.kind) + (event.side == Side::server ? 1U : 0U), event.time, event.offset};
}

[[nodiscard]] constexpr bool is_send_queue_event(const TracedWrite& write) { return write.step < 4; }

[[nodiscard]] constexpr SendQueueEvent decode_send_queue_event(const TracedWrite& write) {
  return {static_cast<SendQueueEvent::Kind>(write.step / 2), write.step % 2 == 1 ? Side::server : Side::client,
          write.at, write.bytes};
}

}  // namespace pqshake
