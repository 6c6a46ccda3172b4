#include "analysis/departures.h"

#include <limits>
#include <span>
#include <utility>

#include "analysis/traced.h"

namespace pqshake::analysis {
namespace {

using namespace std::chrono_literals;

constexpr std::uint32_t max_record_bytes = 16'384 + 22;
// Nagle's algorithm held a segment from the start of its wait, if a poll of the send queue says so within this time.
constexpr Duration max_first_poll_delay = 500us;

/// How much of its stream `side` must deliver before the cell's `until` is reached.
std::uint32_t count_needed_bytes(const Trace& trace, Side side, Milestone until) {
  const auto handshake = find_message_end(trace, side, MessageKind::finished);
  if (side == Side::client || until == Milestone::last_byte || !handshake) {
    return std::numeric_limits<std::uint32_t>::max();
  }
  if (until != Milestone::first_byte) return *handshake;
  const auto& messages = trace.messages[side];
  const auto response = std::ranges::find(messages, MessageKind::application_data, &TracedMessage::kind);
  return (response == messages.begin() ? 0 : response[-1].end) + max_record_bytes;
}

int compute_max_packet_bytes(const Cell& cell) {
  const int headers = static_cast<int>(protocol::get_ip_header_bytes(cell.tcp.ip) + protocol::tcp_header_bytes);
  const int mtu = std::min(cell.tcp.mtu, cell.path.path_mtu.value_or(cell.tcp.mtu));
  return std::min(mtu, cell.path.mss_clamp.value_or(mtu) + headers);
}

/// The bytes of a stream that were sent and not yet delivered.
class SequenceHoles {
 public:
  struct Hole {
    std::uint32_t begin;
    std::uint32_t end;
    Fate fate;
  };

  /// Returns the fate of the previous transmission of these bytes. Empty if they are new or were delivered.
  std::optional<Fate> record_packet(const TracedPacket& packet) {
    std::optional<Fate> previous_fate;
    const std::uint32_t end = get_end_seq(packet);
    for (std::size_t i = 0; packet.retransmission && i < holes_.size(); ++i) {
      const Hole hole = holes_[i];
      if (hole.end <= packet.seq || end <= hole.begin) continue;
      previous_fate = hole.fate;
      holes_[i].end = packet.seq;
      if (end < hole.end) holes_.push_back({end, hole.end, hole.fate});
    }
    if (previous_fate) std::erase_if(holes_, [](const Hole& hole) { return hole.end <= hole.begin; });
    if (!is_delivered(packet) && (previous_fate || !packet.retransmission))
      holes_.push_back({packet.seq, end, packet.fate});
    return previous_fate;
  }

  [[nodiscard]] std::optional<Hole> find_first_hole() const {
    return holes_.empty() ? std::nullopt : std::optional{std::ranges::min(holes_, {}, &Hole::begin)};
  }

 private:
  std::vector<Hole> holes_;
};

bool is_refused(std::optional<Fate> fate) { return fate == Fate::too_big || fate == Fate::filtered; }

/// What a flight would wait for its window if nothing were lost: each full window costs a round trip, less the time
/// that sending it took. That part of a wait is not attributed to a loss.
class SlowStartModel {
 public:
  SlowStartModel(std::int64_t window, Duration rtt) : window_{window}, rtt_{rtt} {}

  /// `work` is the time since the segment before it that was not spent waiting for the peer.
  void record_segment(Duration work) {
    if (sent_ == window_) {
      window_ *= 2;
      sent_ = 0;
    }
    work_ = sent_ == 0 ? Duration{} : work_ + work;
    if (++sent_ == window_) pending_stall_ += std::max(Duration{}, rtt_ - work_);
  }

  [[nodiscard]] Duration get_pending_stall() const { return pending_stall_; }

  /// Returns the part of `wait` that the pending stall explains.
  Duration consume_stall(Duration wait) {
    const Duration consumed = std::min(wait, pending_stall_);
    pending_stall_ -= consumed;
    return consumed;
  }

 private:
  std::int64_t window_;
  Duration rtt_;
  std::int64_t sent_ = 0;
  Duration work_{};
  Duration pending_stall_{};
};

/// Replays one side's segments in order, and tracks the state of its TCP sender.
class SenderModel {
 public:
  SenderModel(const Trace& trace, const Cell& cell, const NagleEvidence* nagle, Side side)
      : trace_{trace},
        cell_{cell},
        nagle_{nagle},
        side_{side},
        needed_bytes_{count_needed_bytes(trace, side, cell.until)} {}

  Departure explain_departure(std::uint32_t index) {
    const TracedPacket& packet = trace_.packets[index];
    const bool needed = packet.seq <= needed_bytes_;
    const std::optional<Fate> previous_fate = holes_.record_packet(packet);
    Departure departure{.needed = needed, .recovery = classify_recovery(packet, previous_fate)};
    // With nothing lost, a timer or a later write ended the wait for a delayed ACK.
    if (get_nagle_hold_time(index) && std::ranges::none_of(std::span{trace_.packets}.first(index), is_lost)) {
      departure.recovery.reset();
    }
    if (needed) {
      departure.previous = std::exchange(previous_, index);
      if (is_refused(packet.fate)) departure.wasted_on = Cause::refused_by_path;
      if (packet.retransmission && !previous_fate) departure.wasted_on = departure.recovery;
      attribute_wait(index, departure);
    }
    update_state(packet, departure);
    return departure;
  }

  FinalSenderState get_final_state() {
    const bool has_unsent = has_unsent_data(Duration::max());
    FinalSenderState state{.stall = has_unsent ? slow_start_.get_pending_stall() : Duration{}};
    if (const auto hole = holes_.find_first_hole(); hole && hole->begin <= needed_bytes_) {
      state.timer = is_refused(hole->fate) ? Cause::refused_by_path : hole->begin == 0 ? Cause::syn_timer : Cause::rto;
    } else if (has_unsent) {
      state.timer = Cause::rto;
    }
    return state;
  }

 private:
  // Linux enters the state Loss on an RTO and Recovery on a fast retransmit (RACK's timer included), and sends a
  // probe without changing its state.
  [[nodiscard]] std::optional<Cause> classify_recovery(const TracedPacket& packet,
                                                       std::optional<Fate> previous_fate) const {
    if (!packet.retransmission && !is_probe_with_new_data(packet)) return std::nullopt;
    if (is_syn(packet)) return Cause::syn_timer;
    if (is_refused(previous_fate)) return Cause::refused_by_path;
    if (packet.state == CongestionState::loss) return Cause::rto;
    if (packet.state == CongestionState::recovery || packet.trigger != Trigger::timer) return Cause::fast_retransmit;
    return Cause::tail_loss_probe;
  }

  // A probe comes after two round trips of silence. The pacing timer, which also sends new data, is quicker.
  [[nodiscard]] bool is_probe_with_new_data(const TracedPacket& packet) const {
    if (packet.trigger != Trigger::timer || is_syn(packet)) return false;
    return packet.sent - last_sent_ >
           scale_duration(std::max(Duration{}, cell_.path.rtt - 2 * cell_.path.jitter), 1.5) + 1ms;
  }

  void attribute_wait(std::uint32_t index, Departure& departure) {
    const TracedPacket& packet = trace_.packets[index];
    departure.link_free = link_free_;
    const Duration wait = std::max(Duration{}, packet.sent - link_free_);
    const Duration serialization =
        std::max(Duration{}, get_bottleneck_exit_time(packet) - std::max(link_free_, packet.sent));
    link_free_ = std::max(link_free_, get_bottleneck_exit_time(packet));

    const bool is_new_data = carries_new_data(packet);
    if (is_new_data && packet.trigger == Trigger::write && packet.ack != flight_ack_) start_flight(packet);
    departure.waited_for = departure.recovery ? *departure.recovery : classify_wait(packet);
    const bool is_waiting_for_peer = departure.recovery || packet.trigger == Trigger::packet;
    if (is_waiting_for_peer && wait > Duration{}) {
      if (has_unsent_data(packet.sent)) departure.stall = slow_start_.consume_stall(wait);
      if (!departure.recovery) departure.delayed_ack = std::min(wait - departure.stall, compute_ack_delay(packet));
    }
    if (const auto hold_time = get_nagle_hold_time(index); hold_time && !departure.recovery) {
      const bool covers_wait = *hold_time <= departure.link_free + max_first_poll_delay;
      departure.delayed_ack = std::max(departure.delayed_ack, covers_wait ? wait : packet.sent - *hold_time);
    }
    if (is_new_data) slow_start_.record_segment(serialization + (is_waiting_for_peer ? Duration{} : wait));
  }

  /// Since when Nagle's algorithm had held the packet of an external program, according to the kernel.
  [[nodiscard]] std::optional<Duration> get_nagle_hold_time(std::uint32_t index) const {
    if (nagle_ == nullptr || nagle_->hold_times.empty()) return std::nullopt;
    // A short segment that waits for the pacing timer looks the same in the send queue.
    const bool is_paced = trace_.packets[index].trigger == Trigger::timer && cell_.tcp.cc.starts_with("bbr");
    return is_paced ? std::nullopt : nagle_->hold_times[index];
  }

  /// Whether Minshall's rule decides that `packet` was held. Without the kernel's report on an external program, it
  /// does if the initial window had room.
  [[nodiscard]] bool may_apply_nagle(const TracedPacket& packet) const {
    if (nagle_ == nullptr) return !cell_.tcp.nodelay;
    if (!nagle_->hold_times.empty() || is_window_reduced_) return false;
    const auto segment_count = std::ranges::count_if(trace_.packets, [&](const TracedPacket& other) {
      return other.direction == packet.direction && carries_new_data(other) && other.seq < packet.seq &&
             other.ack == flight_ack_;
    });
    return segment_count < cell_.tcp.initcwnd;
  }

  void start_flight(const TracedPacket& packet) {
    slow_start_ = {cell_.tcp.initcwnd, cell_.path.rtt};
    flight_ack_ = packet.ack;
    small_segment_end_.reset();
  }

  /// What delayed the new data in `packet`.
  [[nodiscard]] Cause classify_wait(const TracedPacket& packet) const {
    if (packet.trigger == Trigger::timer) return cell_.tcp.cc.starts_with("bbr") ? Cause::pacing : Cause::unattributed;
    if (packet.trigger != Trigger::packet) return Cause::unattributed;
    // Linux holds a short segment back only while another short one is unacknowledged (Minshall's rule).
    const bool is_nagle = is_small(packet) && small_segment_end_ && may_apply_nagle(packet) &&
                          trace_.packets[packet.cause].ack >= *small_segment_end_;
    if (is_nagle) return Cause::delayed_ack_or_nagle;
    return is_window_reduced_ ? Cause::window_after_loss : Cause::window_stall;
  }

  /// How long the receiver delayed the ACK that released `packet`.
  [[nodiscard]] Duration compute_ack_delay(const TracedPacket& packet) const {
    const TracedPacket& ack = trace_.packets[packet.cause];
    if (ack.trigger != Trigger::timer || !is_bare_ack(ack) || !ack.sacks.empty()) return {};
    for (std::uint32_t i = packet.cause; i-- > 0;) {
      const TracedPacket& data = trace_.packets[i];
      if (data.direction == packet.direction && data.payload_bytes > 0 && is_delivered(data) &&
          data.arrived <= ack.sent) {
        return ack.sent - data.arrived;
      }
    }
    return {};
  }

  bool has_unsent_data(Duration time) {
    for (; next_write_ < trace_.writes.size(); ++next_write_) {
      const TracedWrite& write = trace_.writes[next_write_];
      if (trace_.steps[write.step].side != side_) continue;
      if (write.at > time) break;
      written_bytes_ += write.bytes;
    }
    return sent_bytes_ < std::min<std::int64_t>(written_bytes_, needed_bytes_);
  }

  void update_state(const TracedPacket& packet, const Departure& departure) {
    last_sent_ = packet.sent;
    if (carries_new_data(packet)) {
      sent_bytes_ = get_end_seq(packet) - 1;
      if (is_small(packet)) small_segment_end_ = get_end_seq(packet);
    }
    // A connection starts with a window of one segment if its SYN had to be repeated twice.
    if (departure.recovery == Cause::syn_timer && ++syn_retransmit_count_ < 2) return;
    is_window_reduced_ |= departure.recovery && is_loss(*departure.recovery);
  }

  [[nodiscard]] bool is_small(const TracedPacket& packet) const {
    return packet.ip_bytes < compute_max_packet_bytes(cell_);
  }

  const Trace& trace_;
  const Cell& cell_;
  const NagleEvidence* nagle_;
  Side side_;
  std::uint32_t needed_bytes_;
  SequenceHoles holes_;
  SlowStartModel slow_start_{cell_.tcp.initcwnd, cell_.path.rtt};
  std::uint32_t flight_ack_ = 0;  // A flight is what a side writes in answer to the same bytes from its peer.
  std::optional<std::uint32_t> previous_;
  std::optional<std::uint32_t> small_segment_end_;
  Duration link_free_{};
  Duration last_sent_{};
  std::size_t next_write_ = 0;
  std::int64_t written_bytes_ = 0;
  std::int64_t sent_bytes_ = 0;
  int syn_retransmit_count_ = 0;
  bool is_window_reduced_ = false;
};

}  // namespace

Departures explain_departures(const Trace& trace, const Cell& cell, const NagleEvidence* nagle) {
  PerDirection<SenderModel> senders{
      {SenderModel{trace, cell, nagle, Side::client}, SenderModel{trace, cell, nagle, Side::server}}};
  Departures departures{.packets = std::vector<Departure>(trace.packets.size())};
  for (std::uint32_t i = 0; i < trace.packets.size(); ++i) {
    const TracedPacket& packet = trace.packets[i];
    if (takes_sequence_space(packet)) departures.packets[i] = senders[packet.direction].explain_departure(i);
  }
  for (const Direction direction : {Direction::up, Direction::down})
    departures.final_states[direction] = senders[direction].get_final_state();
  return departures;
}

}  // namespace pqshake::analysis
