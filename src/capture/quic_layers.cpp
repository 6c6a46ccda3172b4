#include "capture/quic_layers.h"

namespace pqshake::capture {

QuicByteCounts& QuicByteCounts::operator+=(const QuicByteCounts& other) {
  crypto += other.crypto;
  stream_data += other.stream_data;
  encrypted += other.encrypted;
  frames += other.frames;
  padding += other.padding;
  packet_headers += other.packet_headers;
  tags += other.tags;
  return *this;
}

std::span<const CapturedQuicPacket> QuicFlight::get_packets(Range datagram) const {
  return std::ranges::equal_range(packets, datagram.begin, {}, &CapturedQuicPacket::datagram_position);
}

std::span<const DatagramSpan> QuicFlight::get_spans(Range positions) const {
  const auto first =
      std::ranges::partition_point(spans, [&](const DatagramSpan& span) { return span.range.end <= positions.begin; });
  return {first, std::partition_point(first, spans.end(),
                                      [&](const DatagramSpan& span) { return span.range.begin < positions.end; })};
}

std::size_t QuicFlight::count_padding(Range datagram) const {
  std::size_t count = 0;
  for (const DatagramSpan& span : get_spans(datagram))
    count += span.kind == DatagramSpan::Kind::padding ? span.range.get_size() : 0;
  return count;
}

std::size_t QuicFlight::count_crypto_bytes(Range datagram, Range stream_bytes) const {
  std::size_t count = 0;
  for (const DatagramSpan& span : get_spans(datagram))
    count += span.kind == DatagramSpan::Kind::crypto ? span.map_to_stream(datagram).count_overlap(stream_bytes) : 0;
  return count;
}

}  // namespace pqshake::capture
