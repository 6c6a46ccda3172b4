#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "capture/connection.h"

namespace pqshake::capture {

// Names as the IANA registries and RFCs spell them; a number where we know none.
[[nodiscard]] std::string get_name(const Message& message);
[[nodiscard]] std::string get_name(const MessagePart& part);
[[nodiscard]] std::string get_version_name(std::uint16_t version);
[[nodiscard]] std::string get_alert_name(std::uint8_t description);
[[nodiscard]] std::string get_signature_scheme_name(std::uint16_t scheme);
[[nodiscard]] std::string get_compression_name(std::uint16_t algorithm);
[[nodiscard]] std::string get_quic_error_name(std::uint64_t code);
/// `version 1`, `version 2` or `version 0x1a2a3a4a`.
[[nodiscard]] std::string get_quic_version_name(std::uint32_t version);

/// `segment` or `datagram`.
[[nodiscard]] std::string_view get_unit_name(const Flight& flight);

/// `complete`, `failed` or `unknown`.
[[nodiscard]] std::string_view get_verdict_name(const CapturedHandshake& connection);

[[nodiscard]] std::string_view get_name(FlightKind kind);
[[nodiscard]] std::string_view get_name(ContentType type);
[[nodiscard]] std::string_view get_name(MessageItem::Kind kind);

/// For sentences: "ClientHello", "server flight".
[[nodiscard]] std::string_view get_title(FlightKind kind);

}  // namespace pqshake::capture
