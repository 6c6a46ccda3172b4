// Link layers, tunnels and fragment reassembly. The input is a sequence of frames, each with a 16-bit link type, an
// 8-bit count of bytes that were not captured, and a 16-bit length.

#include <chrono>
#include <cstdlib>
#include <tuple>

#include "capture/decapsulator.h"
#include "capture/ip_header.h"
#include "capture/too_big.h"
#include "protocol/packet.h"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace pqshake;
  capture::Decapsulator decapsulator;
  ByteReader input{{data, size}};
  for (Duration time{};; time += std::chrono::seconds{1}) {
    const auto link_type = input.read_u16("link_type");
    const auto missing_bytes = input.read_u8("missing_bytes");
    const auto bytes = input.read_u16_prefixed("frame");
    if (!link_type || !missing_bytes || !bytes) break;
    const ByteBuffer frame{bytes->begin(), bytes->end()};  // A separate allocation, so that ASan detects an overrun.
    for (const ByteView ip_packet :
         decapsulator.extract_packets({capture::LinkType{*link_type}, time, frame, frame.size() + *missing_bytes})) {
      const auto header = capture::parse_ip_header(ip_packet);
      if (!header || header->fragment || header->packet.size() != ip_packet.size()) std::abort();
      std::ignore = protocol::parse_segment(ip_packet);
      std::ignore = capture::parse_too_big(ip_packet);
    }
  }
  constexpr std::size_t max_name_count = 64;
  if (decapsulator.get_unread_counts().size() > max_name_count) std::abort();
  return 0;
}
