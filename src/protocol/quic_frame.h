#pragma once

#include <cstdint>
#include <expected>
#include <string_view>

#include "base/bytes.h"

namespace pqshake::protocol {

/// One frame of RFC 9000, section 19. It borrows the decrypted payload that it was read from.
struct QuicFrame {
  enum class Type : std::uint8_t {
    padding,  // A whole run of PADDING frames.
    ping,
    ack,
    crypto,
    stream,
    transport_close,
    application_close,
    handshake_done,
    other,
  };

  Type type = Type::other;
  std::uint64_t offset = 0;      // Of `data` in its CRYPTO or STREAM stream.
  std::uint64_t stream_id = 0;   // Of a STREAM frame.
  std::uint64_t error_code = 0;  // Of a CONNECTION_CLOSE frame.
  ByteView data;                 // Stream data, a reason phrase, or an ACK frame's fields after its type.
};

/// Consumes one frame. The error is a string literal that names the fault.
[[nodiscard]] std::expected<QuicFrame, std::string_view> read_quic_frame(ByteReader& in);

/// Whether the ACK frame whose `data` is `ack_fields` covers `packet_number`.
[[nodiscard]] bool acknowledges_packet(ByteView ack_fields, std::uint64_t packet_number);

}  // namespace pqshake::protocol
