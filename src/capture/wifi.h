#pragma once

#include "base/bytes.h"
#include "capture/layer.h"

namespace pqshake::capture {

/// Deviations from the IEEE 802.11 frame format that the enclosing header announces or its vendor implies.
struct WifiQuirks {
  bool has_header_padding = false;         // The body starts at a multiple of 4 bytes.
  bool has_swapped_frame_control = false;  // Cisco's CAPWAP.
};

[[nodiscard]] Layer parse_wifi_frame(ByteView frame, WifiQuirks quirks = {});

/// Each parses a radio header and the IEEE 802.11 header after it.
[[nodiscard]] Layer parse_radiotap(ByteView frame);
/// Also accepts an AVS header, which drivers write under the same link type.
[[nodiscard]] Layer parse_prism(ByteView frame);

/// Removes the first subframe from a non-empty A-MSDU. `subframes` is empty after the last one.
[[nodiscard]] Layer consume_amsdu_subframe(ByteView& subframes);

}  // namespace pqshake::capture
