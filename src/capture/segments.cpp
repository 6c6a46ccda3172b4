#include "capture/segments.h"

#include <algorithm>

namespace pqshake::capture {
namespace {

constexpr std::size_t min_capacity = 48;  // Linux's tcp_min_snd_mss. Smaller offers are not honoured.

std::size_t subtract_overhead(std::size_t size, std::size_t by) { return std::max(size, by + min_capacity) - by; }

// RFC 6691: the MSS leaves out the options that each segment carries.
void set_capacity(Flight& flight, const ControlState& sender, const ControlState& receiver) {
  const CapturedSegment& largest = *std::ranges::max_element(flight.frames, {}, &CapturedSegment::get_ip_bytes);
  const std::size_t headers = largest.ip_header_bytes + largest.transport_header_bytes;
  const std::size_t options = largest.transport_header_bytes - protocol::tcp_header_bytes;
  flight.capacity_assumed = !sender.mss && !receiver.mss;
  if (flight.capacity_assumed) {
    flight.capacity = subtract_overhead(ethernet_mtu, headers);
  } else {
    // A sender's own offer usually shows its own MTU, which bounds what it sends as well.
    const std::size_t allowed = receiver.mss ? *receiver.mss : *sender.mss;
    flight.capacity = subtract_overhead(std::min(allowed, sender.mss.value_or(allowed)), options);
    const bool fits_anyway = largest.get_ip_bytes() <= ethernet_mtu && largest.range.get_size() + options <= allowed;
    if (fits_anyway) flight.capacity = std::max(flight.capacity, largest.range.get_size());
  }
  if (sender.path_mtu && largest.get_ip_bytes() <= *sender.path_mtu) {
    flight.capacity = std::min(flight.capacity, subtract_overhead(*sender.path_mtu, headers));
  }
}

void cut_to_size(Flight& flight) {
  for (const CapturedSegment& frame : flight.frames) {
    for (std::size_t begin = frame.range.begin; begin < frame.range.end; begin += flight.capacity) {
      CapturedSegment piece = frame;
      piece.range = {begin, std::min(frame.range.end, begin + flight.capacity)};
      if (piece.range.count_overlap(flight.range) > 0 && flight.wire.size() < max_stream_segments)
        flight.wire.push_back(piece);
    }
  }
}

}  // namespace

void add_segments(Flight& flight, const ReassembledStream& sent, const ControlState& receiver) {
  for (const ReassembledStream::Transmission& transmission : sent.transmissions) {
    if (transmission.segment.range.count_overlap(flight.range) == 0) continue;
    (transmission.repeat ? flight.repeats : flight.frames).push_back(transmission.segment);
  }
  std::ranges::sort(flight.frames, {},
                    [](const CapturedSegment& frame) { return std::pair{frame.range.begin, frame.frame}; });
  flight.missing_bytes = sent.seen.count_missing(flight.range);
  flight.acknowledged_bytes = flight.range.count_overlap({0, sent.acknowledged});
  if (flight.frames.empty()) return;
  set_capacity(flight, sent.signals, receiver);
  cut_to_size(flight);
}

}  // namespace pqshake::capture
