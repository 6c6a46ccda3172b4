#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "base/bytes.h"

namespace pqshake::capture {

/// A LINKTYPE_ number: https://www.tcpdump.org/linktypes.html.
enum class LinkType : std::uint32_t {};

/// The payload that a header parser has located, and its protocol.
/// Parsers return the payload and do not recurse into it, so that nesting cannot exhaust the stack.
struct Layer {
  enum class Kind : std::uint8_t {
    link,        // `code` is a link type.
    ether_type,  // `code` is the EtherType of `bytes`.
    ethernet,
    llc,
    ppp,
    mpls,
    // No stateless parser applies to the following kinds.
    ip,
    amsdu,             // A sequence of IEEE 802.11 A-MSDU subframes.
    unsupported_link,  // `code` is a link type.
    truncated,         // The input ends inside a header.
    unread,            // `name` is a string literal that identifies the protocol for the user.
  };

  Kind kind;
  std::uint32_t code = 0;
  ByteView bytes;
  std::string_view name;
};

/// The layer that follows a header of `header_bytes` at the start of `bytes`.
[[nodiscard]] inline Layer skip_header(ByteView bytes, std::size_t header_bytes, Layer::Kind kind,
                                       std::uint32_t code = 0) {
  if (header_bytes >= bytes.size()) return {.kind = Layer::Kind::truncated};
  return {.kind = kind, .code = code, .bytes = bytes.subspan(header_bytes)};
}

[[nodiscard]] constexpr Layer make_unread_layer(std::string_view name) {
  return {.kind = Layer::Kind::unread, .name = name};
}

inline constexpr Layer malformed_layer = make_unread_layer("malformed packets");

}  // namespace pqshake::capture
