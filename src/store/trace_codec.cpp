// Every number is stored as a zigzag varint of its difference from a prediction. `code_trace` is the one description
// of the layout, for both TraceEncoder and TraceDecoder. A change to it needs a new `trace_version`.

#include "store/trace_codec.h"

#include <stdexcept>
#include <type_traits>

namespace pqshake::store {
namespace {

template <class T>
constexpr std::int64_t to_integer(T value) {
  if constexpr (std::is_same_v<T, Duration>) {
    return to_microseconds(value);
  } else {
    return static_cast<std::int64_t>(value);
  }
}

/// An enumeration or flag, and the number of its values.
template <class T>
struct PackedField {
  T& value;
  std::int64_t value_count;
};

template <class T, class Last>
PackedField<T> make_packed_field(T& value, Last last) {
  return {value, to_integer(last) + 1};
}

class TraceEncoder {
 public:
  template <class T>
  void code_number(const T& value, std::int64_t prediction = 0) {
    const std::int64_t difference = to_integer(value) - prediction;
    auto rest = static_cast<std::uint64_t>(difference << 1) ^ static_cast<std::uint64_t>(difference >> 63);
    for (; rest >= 0x80; rest >>= 7U) bytes_.push_back(static_cast<std::uint8_t>(rest | 0x80U));
    bytes_.push_back(static_cast<std::uint8_t>(rest));
  }

  /// Several small fields as one number, the first the least significant.
  template <class... T>
  void code_packed_fields(PackedField<T>... fields) {
    std::int64_t sum = 0;
    std::int64_t weight = 1;
    if (((to_integer(fields.value) >= fields.value_count) || ...)) {
      throw std::out_of_range{"a field of a trace has a value that this trace_version cannot hold"};
    }
    ((sum += weight * to_integer(fields.value), weight *= fields.value_count), ...);
    code_number(sum);
  }

  template <class T>
  void code_length(const std::vector<T>& list) {
    code_number(list.size());
  }

  ByteBuffer release_bytes() && { return std::move(bytes_); }

 private:
  ByteBuffer bytes_;
};

class TraceDecoder {
 public:
  explicit TraceDecoder(ByteView bytes) : reader_{bytes} {}

  template <class T>
  void code_number(T& value, std::int64_t prediction = 0) {
    // Exceeds every field, and does not overflow when converted to nanoseconds.
    constexpr std::int64_t max_magnitude = std::int64_t{1} << 50;
    std::int64_t sum = prediction + read_difference();
    if (sum > max_magnitude || sum < -max_magnitude) sum = mark_failed();
    if constexpr (std::is_same_v<T, Duration>) {
      value = std::chrono::microseconds{sum};
    } else {
      value = static_cast<T>(sum);
    }
  }

  template <class... T>
  void code_packed_fields(PackedField<T>... fields) {
    std::int64_t rest = read_difference();
    if (rest < 0) rest = mark_failed();
    ((fields.value = static_cast<T>(rest % fields.value_count), rest /= fields.value_count), ...);
    if (rest != 0) mark_failed();
  }

  template <class T>
  void code_length(std::vector<T>& list) {
    const auto count = static_cast<std::size_t>(read_difference());
    list.resize(count <= reader_.get_remaining().size() ? count : static_cast<std::size_t>(mark_failed()));
  }

  [[nodiscard]] bool is_fully_read() const { return !has_failed_ && reader_.is_empty(); }

 private:
  std::int64_t read_difference() {
    std::uint64_t bits = 0;
    for (unsigned shift = 0; shift < 56; shift += 7) {
      const auto byte = reader_.read_u8("trace");
      if (!byte) break;
      bits |= std::uint64_t{*byte & 0x7fU} << shift;
      if (*byte < 0x80) return static_cast<std::int64_t>(bits >> 1U) ^ -static_cast<std::int64_t>(bits & 1U);
    }
    return mark_failed();
  }

  /// Discards the remaining input, so that a corrupt length causes no further allocation.
  std::int64_t mark_failed() {
    has_failed_ = true;
    reader_ = ByteReader{{}};
    return 0;
  }

  ByteReader reader_;
  bool has_failed_ = false;
};

template <class Coder, class Packet>
void code_quic_packet(Coder& coder, Packet& packet) {
  coder.code_packed_fields(make_packed_field(packet.type, QuicPacketType::one_rtt),
                           make_packed_field(packet.has_ack, true), make_packed_field(packet.is_ack_eliciting, true),
                           make_packed_field(packet.has_handshake_done, true),
                           make_packed_field(packet.has_connection_close, true));
  coder.code_number(packet.bytes);
  coder.code_length(packet.data);
  for (auto& range : packet.data) {
    coder.code_number(range.begin);
    coder.code_number(range.end, range.begin);
  }
}

// Version 2 appends `has_queueing` and `has_quic` as the most significant fields, so that version 1 decodes with both
// false. The same holds for a step's `wakeup` and `limit`.
template <class Coder, class Packet>
void code_packet(Coder& coder, Packet& packet, const PerDirection<const TracedPacket*>& previous, Duration latest) {
  bool has_sacks = !packet.sacks.empty();
  bool has_queueing = packet.queueing != Duration{};
  bool has_quic = !packet.quic.empty();
  coder.code_packed_fields(
      make_packed_field(packet.direction, Direction::down), make_packed_field(packet.trigger, Trigger::path),
      make_packed_field(has_sacks, true), make_packed_field(packet.retransmission, true),
      make_packed_field(packet.fate, Fate::filtered), make_packed_field(packet.state, CongestionState::loss),
      make_packed_field(has_queueing, true), make_packed_field(has_quic, true));
  const TracedPacket& last = *previous[packet.direction];
  const std::int64_t last_delay = last.fate == Fate::delivered ? to_integer(last.arrived) - to_integer(last.sent) : 0;
  coder.code_number(packet.sent, to_integer(latest));
  coder.code_number(packet.at_bottleneck);
  coder.code_number(packet.arrived, packet.fate == Fate::delivered ? to_integer(packet.sent) + last_delay : 0);
  coder.code_number(packet.cause);
  coder.code_number(packet.payload_bytes, last.payload_bytes);
  coder.code_number(packet.ip_bytes, packet.payload_bytes + last.ip_bytes - last.payload_bytes);
  coder.code_number(packet.seq, std::int64_t{last.seq} + last.payload_bytes);
  coder.code_number(packet.ack, last.ack);
  coder.code_number(packet.window, last.window);
  coder.code_number(packet.flags);
  if (has_sacks) coder.code_length(packet.sacks);
  for (auto& sack : packet.sacks) {
    coder.code_number(sack.begin, packet.ack);
    coder.code_number(sack.end, sack.begin);
  }
  if (has_queueing) coder.code_number(packet.queueing, to_integer(packet.at_bottleneck));
  if (has_quic) coder.code_length(packet.quic);
  for (auto& quic_packet : packet.quic) code_quic_packet(coder, quic_packet);
}

template <class Coder, class AnyTrace>
void code_trace(Coder& coder, AnyTrace& trace) {
  const TracedPacket none;
  PerDirection<const TracedPacket*> previous{{&none, &none}};
  Duration latest{};
  coder.code_length(trace.packets);
  for (auto& packet : trace.packets) {
    code_packet(coder, packet, previous, latest);
    previous[packet.direction] = &packet;
    latest = packet.sent;
  }
  coder.code_length(trace.steps);
  for (auto& step : trace.steps) {
    coder.code_packed_fields(make_packed_field(step.side, Side::server),
                             make_packed_field(step.wakeup, Wakeup::probe_timer),
                             make_packed_field(step.limit, SendLimit::pacing));
    coder.code_number(step.woken_by);
    coder.code_number(step.start,
                      step.woken_by < trace.packets.size() ? to_integer(trace.packets[step.woken_by].arrived) : 0);
    coder.code_number(step.end, to_integer(step.start));
  }
  coder.code_length(trace.writes);
  for (auto& write : trace.writes) {
    coder.code_number(write.step);
    coder.code_number(write.at, write.step < trace.steps.size() ? to_integer(trace.steps[write.step].end) : 0);
    coder.code_number(write.bytes);
  }
  for (auto& messages : trace.messages.values) {
    coder.code_length(messages);
    std::uint32_t end = 0;
    for (auto& message : messages) {
      coder.code_packed_fields(make_packed_field(message.kind, MessageKind::unknown));
      coder.code_number(message.end, end);
      end = message.end;
    }
  }
}

}  // namespace

ByteBuffer encode_trace(const Trace& trace) {
  TraceEncoder encoder;
  code_trace(encoder, trace);
  return std::move(encoder).release_bytes();
}

std::optional<Trace> decode_trace(ByteView bytes, int version) {
  if (version < 1 || version > trace_version) return std::nullopt;
  TraceDecoder decoder{bytes};
  Trace trace;
  code_trace(decoder, trace);
  if (!decoder.is_fully_read()) return std::nullopt;
  return trace;
}

}  // namespace pqshake::store
