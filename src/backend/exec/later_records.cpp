#include "backend/exec/later_records.h"

#include <algorithm>

#include "capture/record_cipher.h"

namespace pqshake::exec {
namespace {

constexpr std::size_t record_header_size = 5;
constexpr std::uint16_t post_handshake_auth_extension = 49;

bool is_visible_to_client(const RecordedPacket& packet) {
  return packet.traced.direction == Direction::up || packet.lateness;
}

/// Reassembles the stream of `from`, and appends the whole records that follow its last flight.
void append_later_records(const ObservedHandshake& handshake, Side from, std::vector<capture::TimedRecord>& records) {
  std::size_t offset = 0;
  for (const capture::Flight& flight : handshake.dissection->flights) {
    if (flight.from == from) offset = flight.range.end;
  }
  const Duration start = handshake.connection->opened - handshake.origin;
  ByteBuffer stream;
  RangeSet received;
  for (const RecordedPacket& packet : handshake.connection->packets) {
    const TracedPacket& traced = packet.traced;
    if (traced.direction != get_direction_from(from) || traced.payload_bytes == 0 || !is_visible_to_client(packet))
      continue;
    const auto segment = protocol::parse_segment(packet.bytes);
    // A program with a raw socket can send any sequence number.
    if (!segment || traced.seq == 0 || traced.seq > handshake.connection->packets.size() * UINT16_MAX) continue;
    const Range range{traced.seq - 1, traced.seq - 1 + segment->payload.size()};
    stream.resize(std::max(stream.size(), range.end));
    std::ranges::copy(segment->payload, stream.begin() + static_cast<std::ptrdiff_t>(range.begin));
    received.add_range(range);

    for (const std::size_t end = received.get_run_from(0).end; offset + record_header_size <= end;) {
      const std::size_t bytes = record_header_size + stream[offset + 3] * 256U + stream[offset + 4];
      const capture::ContentType type{stream[offset]};
      if (type < capture::ContentType::change_cipher_spec || type > capture::ContentType::application_data) return;
      if (offset + bytes > end) break;
      records.push_back({from, bytes, start + (from == Side::client ? traced.sent : traced.arrived), type});
      offset += bytes;
    }
  }
}

Duration compute_min_rtt(const RecordedFlow& connection) {
  PerDirection<std::optional<Duration>> delays;
  for (const RecordedPacket& packet : connection.packets) {
    if (!packet.lateness || packet.traced.trigger == Trigger::path) continue;
    const Duration delay = packet.traced.arrived - *packet.lateness - packet.traced.sent - packet.traced.at_bottleneck;
    delays[packet.traced.direction] = std::min(delays[packet.traced.direction].value_or(delay), delay);
  }
  return delays[Direction::up].value_or(Duration{}) + delays[Direction::down].value_or(Duration{});
}

}  // namespace

std::optional<capture::LaterExchanges> find_later_exchanges(const ObservedHandshake& handshake) {
  if (!handshake.dissection || !handshake.client_done) return std::nullopt;
  const protocol::Message* server_hello = handshake.dissection->find_hello(capture::FlightKind::server);
  if (server_hello == nullptr) return std::nullopt;

  std::vector<capture::TimedRecord> records;
  for (const Side side : {Side::client, Side::server}) append_later_records(handshake, side, records);
  std::ranges::stable_sort(records, {}, &capture::TimedRecord::time);
  const bool is_tls13 = protocol::is_tls13(server_hello->facts.version);
  return capture::detect_later_exchanges(
      records,
      {.is_tls13 = is_tls13,
       .offers_late_authentication =
           std::ranges::contains(handshake.dissection->get_client_hello().parts, post_handshake_auth_extension,
                                 &protocol::MessagePart::extension),
       .finished_record_bytes = is_tls13 ? capture::get_record_sizes(server_hello->facts.cipher_suite).finished : 0,
       .min_rtt = compute_min_rtt(*handshake.connection)});
}

}  // namespace pqshake::exec
