#pragma once

#include <cstdint>
#include <optional>

#include "base/bytes.h"
#include "capture/layer.h"

// The headers between the link layer and IP: Ethernet and its tags, LLC, PPP and MPLS.
namespace pqshake::capture {

/// A smaller value in the type field is an IEEE 802.3 length.
inline constexpr std::uint16_t min_ether_type = 0x0600;

[[nodiscard]] Layer parse_ethernet(ByteView frame);
/// `header` starts at the organization code.
[[nodiscard]] Layer parse_snap(ByteView header);
/// The payload of VXLAN-GPE or NSH, which share their protocol numbers.
[[nodiscard]] Layer select_next_protocol(unsigned next_protocol, ByteView payload);

/// Parses one header of a layer whose kind is `ether_type`, `ethernet`, `llc`, `ppp` or `mpls`.
/// Returns any other layer unchanged.
[[nodiscard]] Layer parse_framing_header(const Layer& layer);

/// For heuristics: the IP packet that follows the first few headers of `layer`, if there is one.
[[nodiscard]] std::optional<ByteView> find_ip_packet(Layer layer);

/// For heuristics: whether `bytes`, parsed as Ethernet, lead to an IP header or an MPLS label.
[[nodiscard]] bool is_ethernet_frame(ByteView bytes);

}  // namespace pqshake::capture
