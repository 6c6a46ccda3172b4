#include "backend/exec/triggers.h"

#include <ranges>

namespace pqshake::exec {
namespace {

// If the program holds the socket's lock, the kernel handles a packet when it releases the lock, within this time.
constexpr Duration max_backlog_delay = std::chrono::microseconds{200};

/// The index of a packet that reached the sender of `packet` at most `max_backlog_delay` before it was sent.
std::optional<std::uint32_t> find_recent_arrival(const TracedPacket& packet, std::span<const RecordedPacket> earlier) {
  for (const auto& [index, other] : earlier | std::views::enumerate | std::views::reverse) {
    if (other.traced.direction == packet.direction || !other.lateness || other.traced.arrived > packet.sent) continue;
    if (packet.sent - other.traced.arrived > max_backlog_delay) break;
    return static_cast<std::uint32_t>(index);
  }
  return std::nullopt;
}

}  // namespace

void infer_trigger(TracedPacket& packet, std::span<const RecordedPacket> earlier,
                   std::optional<std::uint32_t> just_delivered, bool was_queued) {
  std::optional<std::uint32_t> arrival = just_delivered;
  if (arrival && earlier[*arrival].traced.direction == packet.direction) arrival.reset();
  const bool is_new_data = packet.payload_bytes > 0 && !packet.retransmission;
  if (is_new_data && was_queued && !arrival) arrival = find_recent_arrival(packet, earlier);

  if (earlier.empty()) {
    packet.trigger = Trigger::connect;
  } else if (is_new_data && !was_queued) {
    packet.trigger = Trigger::write;  // A simultaneous arrival is a coincidence, or woke the program.
  } else if (arrival) {
    packet.trigger = Trigger::packet;
    packet.cause = *arrival;
  } else {
    packet.trigger =
        (packet.flags & (protocol::flag::fin | protocol::flag::rst)) != 0 ? Trigger::write : Trigger::timer;
  }
}

}  // namespace pqshake::exec
