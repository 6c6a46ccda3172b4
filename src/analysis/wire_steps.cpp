#include "analysis/wire_steps.h"

#include <limits>
#include <utility>

#include "analysis/traced.h"
#include "model/send_queue_event.h"

namespace pqshake::analysis {
namespace {

std::uint32_t get_handshake_bytes(const Trace& trace, Side side) {
  return find_message_end(trace, side, MessageKind::finished).value_or(std::numeric_limits<std::uint32_t>::max());
}

/// Whether the receiver's handshake depends on any of the bytes from `begin` to `end` of the stream of `from`. It does
/// not wait for ChangeCipherSpec alone, early data or session tickets, which can arrive while it computes.
bool contains_handshake_input(const Trace& trace, Side from, std::uint32_t begin, std::uint32_t end) {
  if (begin >= get_handshake_bytes(trace, from)) return false;
  for (const TracedMessage& message : trace.messages[from]) {
    if (message.end <= begin) continue;
    if (message.kind != MessageKind::change_cipher_spec && message.kind != MessageKind::application_data) return true;
    if (message.end >= end) return false;
  }
  return true;
}

/// The packets that gave one side more of the handshake to read, or told it that it was connected.
class InputIndex {
 public:
  InputIndex(const Trace& trace, Side side) : trace_{trace} {
    std::uint32_t next_seq = 0;
    std::vector<SackBlock> out_of_order;
    for (std::uint32_t i = 0; i < trace.packets.size(); ++i) {
      const TracedPacket& packet = trace.packets[i];
      if (get_receiver(packet.direction) != side || !is_delivered(packet) || get_end_seq(packet) <= next_seq) continue;
      if (!takes_sequence_space(packet)) continue;
      out_of_order.insert(std::ranges::upper_bound(out_of_order, packet.seq, {}, &SackBlock::begin),
                          {packet.seq, get_end_seq(packet)});
      if (packet.seq > next_seq) continue;
      const std::uint32_t first_new_seq = next_seq;
      auto next = out_of_order.begin();
      for (; next != out_of_order.end() && next->begin <= next_seq; ++next) next_seq = std::max(next_seq, next->end);
      out_of_order.erase(out_of_order.begin(), next);
      if (is_syn(packet) || contains_handshake_input(trace, get_peer(side), first_new_seq - 1, next_seq - 1)) {
        input_indices_.push_back(i);
      }
    }
  }

  [[nodiscard]] std::optional<std::uint32_t> find_latest_input(Duration time) const {
    const auto after =
        std::ranges::upper_bound(input_indices_, time, {}, [&](auto i) { return trace_.packets[i].arrived; });
    return after == input_indices_.begin() ? std::nullopt : std::optional{after[-1]};
  }

 private:
  const Trace& trace_;
  std::vector<std::uint32_t> input_indices_;
};

/// Reconstructs the steps and writes of one side.
class StepInference {
 public:
  StepInference(const Sample& sample, Milestone until, Side side, InferredTrace& result)
      : sample_{sample},
        side_{side},
        result_{result},
        inputs_{sample.trace, side},
        handshake_bytes_{get_handshake_bytes(sample.trace, side)},
        is_milestone_pending_{sample.status == Status::ok && side == get_observing_side(until)} {}

  void add_steps() {
    for (std::uint32_t index = 0; index < result_.trace.packets.size(); ++index) {
      const TracedPacket& packet = result_.trace.packets[index];
      if (get_sender(packet.direction) != side_ || !carries_new_data(packet) || is_syn(packet)) continue;
      apply_events_until(packet.sent);
      add_packet(index);
    }
    apply_events_until(Duration::max());
    add_milestone_step();
  }

 private:
  void apply_events_until(Duration time) {
    const std::vector<TracedWrite>& events = sample_.trace.writes;
    for (; event_index_ < events.size() && events[event_index_].at <= time; ++event_index_) {
      const SendQueueEvent event = decode_send_queue_event(events[event_index_]);
      if (event.side != side_) continue;
      if (event.kind == SendQueueEvent::Kind::nagle_hold) {
        nagle_hold_ = event;
        continue;
      }
      queued_bytes_ = event.offset;
      // A request that is queued behind Finished does not delay it.
      if (written_bytes_ < std::min(event.offset, handshake_bytes_)) add_write(event.time, event.offset);
    }
  }

  void add_packet(std::uint32_t index) {
    TracedPacket& packet = result_.trace.packets[index];
    const std::uint32_t begin = packet.seq - 1;
    const std::uint32_t end = begin + packet.payload_bytes;
    const bool ends_handshake = begin < handshake_bytes_ && handshake_bytes_ <= end;
    const bool has_events = !sample_.trace.writes.empty();
    const bool was_queued =
        has_events ? (ends_handshake ? handshake_bytes_ : end) <= queued_bytes_ : packet.trigger == Trigger::packet;
    if (!was_queued) {
      if (!add_write(packet.sent, end)) return;
      packet.trigger = Trigger::write;
      packet.cause = *last_write_index_;
      return;
    }

    if (packet.trigger == Trigger::write) packet.trigger = Trigger::timer;  // close() flushed the queue.
    if (nagle_hold_ && nagle_hold_->offset == begin) result_.nagle.hold_times[index] = nagle_hold_->time;
    if (last_write_index_) extend_last_write(end);
    if (ends_handshake && is_milestone_pending_ && std::chrono::abs(packet.sent - sample_.total) <= trace_resolution) {
      is_milestone_pending_ = false;
      result_.final_packet_index = index;
    }
  }

  /// Adds a step that ends at `time` and writes the stream up to `end`. False if nothing could have started it.
  bool add_write(Duration time, std::uint32_t end) {
    if (time > sample_.total) add_milestone_step();
    if (!add_step(time)) return false;
    last_write_index_ = static_cast<std::uint32_t>(result_.trace.writes.size());
    result_.trace.writes.push_back({static_cast<std::uint32_t>(result_.trace.steps.size() - 1), time, 0});
    extend_last_write(end);
    return true;
  }

  void extend_last_write(std::uint32_t end) {
    if (end > written_bytes_)
      result_.trace.writes[*last_write_index_].bytes += end - std::exchange(written_bytes_, end);
  }

  void add_milestone_step() {
    if (std::exchange(is_milestone_pending_, false)) add_step(sample_.total);
  }

  bool add_step(Duration end) {
    const auto input_index = inputs_.find_latest_input(end);
    if (!input_index) return false;
    const Duration start = std::min(std::max(last_step_end_, sample_.trace.packets[*input_index].arrived), end);
    result_.trace.steps.push_back({side_, start, end, *input_index});
    last_step_end_ = end;
    return true;
  }

  static constexpr Duration trace_resolution = std::chrono::microseconds{1};

  const Sample& sample_;
  Side side_;
  InferredTrace& result_;
  InputIndex inputs_;
  std::uint32_t handshake_bytes_;
  bool is_milestone_pending_;
  std::size_t event_index_ = 0;
  std::uint32_t written_bytes_ = 0;
  std::uint32_t queued_bytes_ = 0;
  std::optional<SendQueueEvent> nagle_hold_;
  std::optional<std::uint32_t> last_write_index_;
  Duration last_step_end_{};
};

}  // namespace

InferredTrace infer_steps_from_wire(const Sample& sample, Milestone until) {
  InferredTrace result{.trace = {.packets = sample.trace.packets, .messages = sample.trace.messages}};
  if (!sample.trace.writes.empty()) result.nagle.hold_times.resize(sample.trace.packets.size());
  for (const Side side : {Side::client, Side::server}) StepInference{sample, until, side, result}.add_steps();
  return result;
}

}  // namespace pqshake::analysis
