#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include "backend/tcp/connection_clock.h"
#include "base/bytes.h"
#include "model/cell.h"

namespace pqshake::tcp {

struct ConnectionEvent {
  // In order of priority at equal times, so that an endpoint wakes to a whole flight and not to its first packet.
  enum class Kind : std::uint8_t { write, deliver, wake };

  Kind kind;
  Side side;
  Duration time;            // Trace time.
  std::uint32_t index = 0;  // Of the packet in the trace, or of the step that writes.
  ByteBuffer bytes;
  Instant due_time{};  // Real time. It is fixed on insertion, so a later shift does not delay a packet in flight.
  std::uint64_t sequence_number = 0;
};

/// One connection's pending events, in order of trace time.
class EventQueue {
 public:
  explicit EventQueue(const ConnectionClock& clock) : clock_{clock} {}

  void push_event(ConnectionEvent event) {
    event.due_time = clock_.get_due_time(event.time);
    event.sequence_number = next_sequence_number_++;
    events_.push_back(std::move(event));
    std::ranges::push_heap(events_, is_later);
  }

  [[nodiscard]] const ConnectionEvent* peek_event() const { return events_.empty() ? nullptr : &events_.front(); }

  /// The event counts as pending until `complete_event`.
  ConnectionEvent pop_event() {
    std::ranges::pop_heap(events_, is_later);
    ConnectionEvent event = std::move(events_.back());
    events_.pop_back();
    current_event_ = {event.side, event.time};
    return event;
  }

  void complete_event() { current_event_.reset(); }

  /// Whether a pending event could have had an effect on `side` before `time`.
  [[nodiscard]] bool has_overdue_event(Side side, Duration time, Duration one_way_delay) const {
    const auto is_overdue = [&](Side event_side, Duration event_time) {
      return event_time + (event_side == side ? Duration{} : one_way_delay) < time;
    };
    return (current_event_ && is_overdue(current_event_->first, current_event_->second)) ||
           std::ranges::any_of(events_,
                               [&](const ConnectionEvent& event) { return is_overdue(event.side, event.time); });
  }

  [[nodiscard]] bool has_pending_write() const {
    return std::ranges::contains(events_, ConnectionEvent::Kind::write, &ConnectionEvent::kind);
  }

 private:
  static bool is_later(const ConnectionEvent& a, const ConnectionEvent& b) {
    return std::tie(a.time, a.kind, a.sequence_number) > std::tie(b.time, b.kind, b.sequence_number);
  }

  const ConnectionClock& clock_;
  std::uint64_t next_sequence_number_ = 0;
  std::vector<ConnectionEvent> events_;
  std::optional<std::pair<Side, Duration>> current_event_;
};

}  // namespace pqshake::tcp
