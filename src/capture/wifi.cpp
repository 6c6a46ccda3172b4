#include "capture/wifi.h"

#include "capture/header_fields.h"

namespace pqshake::capture {
namespace {

constexpr std::size_t amsdu_header_bytes = 14;

bool has_snap_header(ByteView bytes, std::size_t offset) { return read_u32(bytes, offset) == 0xaaaa0300; }

/// Returns the size of the mesh control field at `offset` if an LLC header follows it, and otherwise 0.
std::size_t measure_mesh_control(ByteView bytes, std::size_t offset) {
  const unsigned extra_address_count = read_u8(bytes, offset);
  const std::size_t size = 6 + 6 * extra_address_count;
  return extra_address_count <= 2 && has_snap_header(bytes, offset + size) ? size : 0;
}

}  // namespace

// IEEE 802.11-2020, sections 9.2 and 9.3.2.
Layer parse_wifi_frame(ByteView frame, WifiQuirks quirks) {
  if (frame.size() < 2) return {.kind = Layer::Kind::truncated};
  const unsigned type = read_u8(frame, quirks.has_swapped_frame_control ? 1 : 0);
  const unsigned flags = read_u8(frame, quirks.has_swapped_frame_control ? 0 : 1);
  const bool carries_data = (type & 0x4fU) == 0x08;
  if (!carries_data) return make_unread_layer("Wi-Fi management and control");

  const bool has_qos = (type & 0x80U) != 0;
  const bool is_protected = (flags & 0x40U) != 0;
  std::size_t offset = (flags & 0x03U) == 0x03 ? 30 : 24;
  const bool is_amsdu = has_qos && (read_u8(frame, offset) & 0x80U) != 0;
  if (has_qos) offset += (flags & 0x80U) != 0 ? 6 : 2;  // The order flag adds an HT control field.
  if (quirks.has_header_padding) offset = align_to_4(offset);

  // A driver that decrypts may leave the protected flag set, and may keep the 8-byte CCMP or 4-byte WEP header.
  // Some drivers pad the header by 2 bytes without announcing it.
  const bool is_fragment = (flags & 0x04U) != 0 || (read_u8(frame, 22) & 0x0fU) != 0;
  for (const std::size_t gap : {0, 2, 4, 8}) {
    const std::size_t llc_offset = offset + gap + (is_amsdu ? amsdu_header_bytes : 0);
    const std::size_t mesh_bytes = is_protected ? 0 : measure_mesh_control(frame, llc_offset);
    if (is_fragment || !has_snap_header(frame, llc_offset + mesh_bytes)) continue;
    if (is_amsdu) return skip_header(frame, offset + gap, Layer::Kind::amsdu);
    return skip_header(frame, llc_offset + mesh_bytes, Layer::Kind::llc);
  }
  if (is_protected) return make_unread_layer("encrypted Wi-Fi");
  if (is_fragment) return make_unread_layer("Wi-Fi fragments");
  return offset + 4 > frame.size() ? Layer{.kind = Layer::Kind::truncated}
                                   : make_unread_layer("other link-layer protocols");
}

// https://www.radiotap.org. Only the TSFT field can precede the flags field.
Layer parse_radiotap(ByteView frame) {
  const std::size_t header_bytes = read_u16(frame, 2, std::endian::little);
  const ByteView header = slice_bytes(frame, 0, header_bytes);
  std::size_t offset = 8;
  while ((read_u8(header, offset - 1) & 0x80U) != 0) offset += 4;  // Further presence words.
  const unsigned present = read_u8(header, 4);
  if ((present & 0x01U) != 0) offset = (offset + 7) / 8 * 8 + 8;
  const unsigned flags = (present & 0x02U) != 0 ? read_u8(header, offset) : 0;
  if ((flags & 0x40U) != 0) return make_unread_layer("Wi-Fi frames with a bad checksum");
  return parse_wifi_frame(slice_bytes(frame, header_bytes), {.has_header_padding = (flags & 0x20U) != 0});
}

Layer parse_prism(ByteView frame) {
  constexpr std::size_t prism_header_bytes = 144;
  const bool is_avs = read_u32(frame, 0) >> 4U == 0x8021100;
  return parse_wifi_frame(slice_bytes(frame, is_avs ? read_u32(frame, 4) : prism_header_bytes));
}

Layer consume_amsdu_subframe(ByteView& subframes) {
  const ByteView subframe = slice_bytes(subframes, 0, amsdu_header_bytes + read_u16(subframes, 12));
  subframes = slice_bytes(subframes, align_to_4(subframe.size()));
  if (subframes.size() <= amsdu_header_bytes) subframes = {};  // A frame check sequence or an integrity code.
  return skip_header(subframe, amsdu_header_bytes + measure_mesh_control(subframe, amsdu_header_bytes),
                     Layer::Kind::llc);
}

}  // namespace pqshake::capture
