#include "capture/quic_flights.h"

#include <algorithm>
#include <functional>
#include <limits>
#include <span>

#include "capture/quic_completion.h"
#include "protocol/quic_frame.h"

namespace pqshake::capture {
namespace {

constexpr std::size_t open_stream_end = std::numeric_limits<std::size_t>::max();

/// Appends the messages of `stream`, whose first byte has the position `base`. Returns the position after its last.
std::size_t append_messages(std::vector<Message>& messages, const CryptoStream& stream, std::size_t base,
                            bool is_encrypted) {
  constexpr std::size_t max_message_count = 16;
  std::size_t offset = 0;
  ByteBuffer run;
  ByteView rest;
  while (offset < stream.get_ranges().get_extent() && messages.size() < max_message_count) {
    if (rest.empty()) rest = run = stream.assemble_run(offset);
    if (rest.size() < message_header_bytes) break;
    Message& message = messages.emplace_back(parse_message(rest, is_encrypted));
    const auto shift_range = [&](Range& range) { range = {base + offset + range.begin, base + offset + range.end}; };
    shift_range(message.range);
    for (MessageItem& item : message.material) shift_range(item.range);
    offset += message.bytes;
    rest = rest.subspan(std::min(rest.size(), message.bytes));
  }
  return base + std::max(offset, stream.get_ranges().get_extent());
}

/// One side's CRYPTO data as a single stream: that of its Initial packets, and then that of its Handshake packets.
class SenderFlights {
 public:
  SenderFlights(const QuicLog& log, Side side) : log_{log}, sender_{log.senders[side]}, side_{side} {
    handshake_base_ = append_messages(messages_, sender_.initial_stream, 0, false);
    end_ = append_messages(messages_, sender_.handshake_stream, handshake_base_, true);
  }

  [[nodiscard]] const Message* find_first_message() const {
    return messages_.empty() || messages_.front().range.begin > 0 ? nullptr : &messages_.front();
  }
  [[nodiscard]] std::size_t get_handshake_base() const { return handshake_base_; }

  /// The flight of the stream's `bytes`, whose messages it takes. `is_opaque_part` selects further datagrams by index.
  Flight take_flight(FlightKind kind, Range bytes, const std::function<bool(std::size_t)>& is_opaque_part = nullptr) {
    Flight flight{.kind = kind, .from = side_, .capacity = protocol::quic_min_datagram_bytes, .quic = QuicFlight{}};
    for (Message& message : messages_) {
      if (bytes.contains_position(message.range.begin)) flight.messages.push_back(std::move(message));
    }
    for (std::size_t index = 0; index < log_.datagrams.size(); ++index) {
      const LoggedDatagram& datagram = log_.datagrams[index];
      if (datagram.from != side_) continue;
      if (has_crypto_data(datagram, bytes, false) || (is_opaque_part && is_opaque_part(index))) {
        add_datagram(flight, datagram);
      } else if (datagram.is_retransmission && has_crypto_data(datagram, bytes, true)) {
        flight.repeats.push_back(datagram.segment);
      }
    }
    flight.wire = flight.frames;
    flight.capacity_assumed = flight.frames.size() < 2;
    flight.missing_bytes = count_missing({bytes.begin, std::max(bytes.begin, std::min(bytes.end, end_))});
    const bool is_hello = kind != FlightKind::server && kind != FlightKind::client_finish;
    flight.ended = is_hello ? !flight.messages.empty() : flight.find_message(MessageType::finished) != nullptr;
    if (is_hello && side_ == Side::client) flight.acknowledged_bytes = count_acknowledged(bytes);
    return flight;
  }

 private:
  [[nodiscard]] Range get_stream_range(const LoggedDatagram& datagram, const LoggedSpan& logged) const {
    const bool is_initial = datagram.packets[logged.packet_index].type == QuicHeader::Type::initial;
    const std::size_t begin = logged.span.stream_position + (is_initial ? 0 : handshake_base_);
    return {begin, begin + logged.span.range.get_size()};
  }

  [[nodiscard]] bool has_crypto_data(const LoggedDatagram& datagram, Range bytes, bool is_repeat) const {
    return std::ranges::any_of(datagram.spans, [&](const LoggedSpan& logged) {
      return logged.span.kind == DatagramSpan::Kind::crypto && logged.is_repeat == is_repeat &&
             get_stream_range(datagram, logged).count_overlap(bytes) > 0;
    });
  }

  void add_datagram(Flight& flight, const LoggedDatagram& datagram) const {
    const std::size_t position = flight.range.end;
    flight.range.end += datagram.get_size();
    flight.capacity = std::max(flight.capacity, datagram.get_size());
    flight.frames.emplace_back(datagram.segment).range = {position, flight.range.end};
    flight.quic->bytes += datagram.bytes;
    for (const LoggedPacket& packet : datagram.packets)
      flight.quic->packets.push_back({packet.type, position, packet.bytes, packet.number});
    for (const LoggedSpan& logged : datagram.spans) {
      if (logged.is_repeat) continue;
      DatagramSpan& span = flight.quic->spans.emplace_back(logged.span);
      if (span.kind == DatagramSpan::Kind::crypto) span.stream_position = get_stream_range(datagram, logged).begin;
      span.range = {position + span.range.begin, position + span.range.end};
    }
  }

  [[nodiscard]] std::size_t count_missing(Range bytes) const {
    const std::size_t split = std::clamp(handshake_base_, bytes.begin, bytes.end);
    const std::size_t initial_count = sender_.initial_stream.get_ranges().count_missing({bytes.begin, split});
    if (split == bytes.end) return initial_count;
    return initial_count +
           sender_.handshake_stream.get_ranges().count_missing({split - handshake_base_, bytes.end - handshake_base_});
  }

  /// Of `bytes`, those in Initial packets that the peer acknowledged.
  [[nodiscard]] std::size_t count_acknowledged(Range bytes) const {
    const std::vector<ByteBuffer>& acks = log_.senders[get_peer(side_)].initial_acks;
    if (acks.empty()) return 0;
    RangeSet acknowledged;
    for (const LoggedDatagram& datagram : log_.datagrams) {
      for (const LoggedSpan& logged : datagram.spans) {
        if (datagram.from != side_ || logged.span.kind != DatagramSpan::Kind::crypto) continue;
        const LoggedPacket& packet = datagram.packets[logged.packet_index];
        const auto covers_packet = [&](ByteView ack) { return protocol::acknowledges_packet(ack, *packet.number); };
        if (packet.type == QuicHeader::Type::initial && std::ranges::any_of(acks, covers_packet))
          acknowledged.add_range(get_stream_range(datagram, logged));
      }
    }
    return bytes.get_size() - acknowledged.count_missing(bytes);
  }

  const QuicLog& log_;
  const QuicSenderLog& sender_;
  Side side_;
  std::vector<Message> messages_;
  std::size_t handshake_base_ = 0;
  std::size_t end_ = 0;
};

}  // namespace

std::vector<Flight> read_quic_flights(const QuicLog& log) {
  SenderFlights client{log, Side::client};
  const Message* hello = client.find_first_message();
  if (hello == nullptr || hello->type != MessageType::client_hello) return {};
  const std::size_t hello_end = hello->range.end;
  SenderFlights server{log, Side::server};
  const Message* answer = server.find_first_message();
  const std::size_t retry_end = answer != nullptr && answer->facts.retry ? answer->range.end : 0;
  const std::optional<std::size_t> finish_index = find_opaque_client_finish(log);

  std::vector<Flight> flights;
  const auto add_flight = [&](Flight flight) {
    const bool is_opaque = flight.messages.empty() || !flight.messages.back().encrypted;
    if (flight.kind == FlightKind::server || flight.kind == FlightKind::client_finish)
      flight.ended |= is_opaque && finish_index.has_value();
    if (!flight.frames.empty()) flights.push_back(std::move(flight));
  };
  add_flight(client.take_flight(FlightKind::client_hello, {0, hello_end}));
  if (retry_end > 0) add_flight(server.take_flight(FlightKind::retry, {0, retry_end}));
  if (client.get_handshake_base() > hello_end)
    add_flight(client.take_flight(FlightKind::second_hello, {hello_end, client.get_handshake_base()}));
  if (log.datagrams.size() == flights.front().frames.size() && !log.has_new_server_id) return flights;

  add_flight(server.take_flight(FlightKind::server, {retry_end, open_stream_end}, [&](std::size_t index) {
    const LoggedPacket* packet = log.datagrams[index].find_packet(QuicHeader::Type::handshake);
    return packet != nullptr && !packet->number && index < finish_index.value_or(open_stream_end);
  }));
  add_flight(client.take_flight(FlightKind::client_finish, {client.get_handshake_base(), open_stream_end},
                                [&](std::size_t index) {
                                  // A datagram with an Initial packet is padded, so the size of its Handshake packet
                                  // shows nothing.
                                  const LoggedDatagram& datagram = log.datagrams[index];
                                  const bool is_padded = datagram.find_packet(QuicHeader::Type::initial) != nullptr;
                                  return finish_index && may_carry_finished(datagram) &&
                                         (is_padded ? index == *finish_index : index <= *finish_index);
                                }));
  return flights;
}

}  // namespace pqshake::capture
