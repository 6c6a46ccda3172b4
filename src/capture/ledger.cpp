#include "capture/ledger.h"

#include <functional>

namespace pqshake::capture {
namespace {

std::int64_t sum_bytes(const auto& items, const auto& bytes_of) {
  std::int64_t total = 0;
  for (const auto& item : items) total += static_cast<std::int64_t>(std::invoke(bytes_of, item));
  return total;
}

std::int64_t count_readable_content(const Flight& flight, ContentType type) {
  return sum_bytes(flight.records, [&](const Record& record) {
    return record.type == type && record.protection != Record::Protection::opaque ? record.content_bytes : 0;
  });
}

std::size_t count_encryption_bytes(const Record& record) {
  return record.range.get_size() - record_header_bytes - record.content_bytes;
}

std::size_t count_opaque_content(const Record& record) {
  return record.protection == Record::Protection::opaque ? record.content_bytes : 0;
}

ByteBreakdown compute_quic_breakdown(const Flight& flight) {
  const QuicByteCounts& bytes = flight.quic->bytes;
  const auto make_entry = [](std::string_view key, std::string_view label, std::size_t count) {
    return ByteBreakdownEntry{key, label, static_cast<std::int64_t>(count)};
  };
  const std::int64_t messages = sum_bytes(flight.messages, &Message::bytes);
  return {
      .payload = {{
          {"messages", "handshake messages", messages},
          {"unread", "other CRYPTO data, less any gap", static_cast<std::int64_t>(bytes.crypto) - messages},
          make_entry("stream_data", "stream data", bytes.stream_data),
          make_entry("encrypted", "encrypted, no keys", bytes.encrypted),
          make_entry("frames", "frame headers, ACKs, other frames", bytes.frames),
          make_entry("padding", "padding", bytes.padding),
          make_entry("packet_headers", "QUIC packet headers", bytes.packet_headers),
          make_entry("encryption", "tags", bytes.tags),
      }},
      .packets = {{
          {"other_payload", "later data", 0},
          {"udp_headers", "UDP headers", sum_bytes(flight.wire, &CapturedSegment::transport_header_bytes)},
          {"ip_headers", "IP headers", sum_bytes(flight.wire, &CapturedSegment::ip_header_bytes)},
      }},
  };
}

}  // namespace

ByteBreakdown compute_byte_breakdown(const Flight& flight) {
  if (flight.quic) return compute_quic_breakdown(flight);
  const auto payload = static_cast<std::int64_t>(flight.range.get_size());
  const std::int64_t messages = sum_bytes(flight.messages, &Message::bytes);
  const std::int64_t in_records =
      sum_bytes(flight.records, [](const Record& record) { return record.range.get_size(); });
  const std::int64_t in_segments =
      sum_bytes(flight.wire, [](const CapturedSegment& segment) { return segment.range.get_size(); });
  const std::int64_t unread = count_readable_content(flight, ContentType::handshake) - messages + payload - in_records;
  return {
      .payload = {{
          {"messages", "handshake messages", messages},
          {"change_cipher_spec", "ChangeCipherSpec", count_readable_content(flight, ContentType::change_cipher_spec)},
          {"early_data", "early data", count_readable_content(flight, ContentType::application_data)},
          {"alerts", "alerts", count_readable_content(flight, ContentType::alert)},
          {"encrypted", "encrypted, no keys", sum_bytes(flight.records, count_opaque_content)},
          {"unread", "lost in a gap", unread},
          {"record_headers", "record headers", static_cast<std::int64_t>(flight.records.size() * record_header_bytes)},
          {"encryption", "inner types and tags", sum_bytes(flight.records, count_encryption_bytes)},
      }},
      .packets = {{
          {"other_payload", "later data, less any gap", in_segments - payload},
          {"tcp_headers", "TCP headers", sum_bytes(flight.wire, &CapturedSegment::transport_header_bytes)},
          {"ip_headers", "IP headers", sum_bytes(flight.wire, &CapturedSegment::ip_header_bytes)},
      }},
  };
}

}  // namespace pqshake::capture
