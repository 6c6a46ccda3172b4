#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/range.h"
#include "base/units.h"
#include "capture/quic_layers.h"
#include "model/cell.h"
#include "model/tls_constants.h"
#include "protocol/packet.h"
#include "protocol/tls_message.h"

namespace pqshake::capture {

using protocol::is_grease, protocol::is_tls13, protocol::message_header_bytes, protocol::parse_message, protocol::tls13;
using protocol::MessageFields, protocol::MessageItem, protocol::Message, protocol::MessageType, protocol::MessagePart;

inline constexpr int default_initial_window = 10;  // RFC 6928.

enum class ContentType : std::uint8_t { change_cipher_spec = 20, alert = 21, handshake = 22, application_data = 23 };

struct Record {
  enum class Protection : std::uint8_t { none, opaque, decrypted };

  Range range;
  ContentType type;  // The inner one, if it was decrypted.
  Protection protection;
  std::size_t content_bytes;  // Without the header; if it was decrypted, without type, padding and tag too.
};

/// A TCP segment or a UDP datagram.
struct CapturedSegment {
  std::uint64_t frame = 0;
  Duration time{};  // Since the connection's first packet.
  Range range;
  std::uint16_t ip_header_bytes = 0;
  std::uint16_t transport_header_bytes = 0;

  [[nodiscard]] std::size_t get_ip_bytes() const { return range.get_size() + ip_header_bytes + transport_header_bytes; }
};

// RFC 8446, section 6.
inline constexpr std::uint8_t close_notify = 0;
inline constexpr std::uint8_t handshake_failure = 40;
inline constexpr std::uint8_t insufficient_security = 71;
inline constexpr std::uint8_t user_canceled = 90;

struct Alert {
  Side from;
  std::optional<std::uint8_t> description;  // Unknown if it is encrypted.
};

enum class FlightKind : std::uint8_t {
  client_hello,
  retry,
  second_hello,
  server,
  client_finish,
  server_finish,  // Before TLS 1.3.
  alert,
};

inline constexpr std::array all_flight_kinds{
    FlightKind::client_hello,  FlightKind::retry,         FlightKind::second_hello, FlightKind::server,
    FlightKind::client_finish, FlightKind::server_finish, FlightKind::alert};

/// What one side sends before it waits for the other. Over TCP, all ranges are positions in the sender's stream. In
/// QUIC, those of the flight and its datagrams count UDP payload, and those of its messages count CRYPTO data.
struct Flight {
  FlightKind kind{};
  Side from{};
  Range range;
  bool ended = false;  // Its last record was seen, so `range` is all of it.
  std::vector<Record> records;
  std::vector<Message> messages;

  std::vector<CapturedSegment> frames;   // The captured packets that brought new bytes, in stream order.
  std::vector<CapturedSegment> repeats;  // Those that brought none.
  std::vector<CapturedSegment> wire;     // `frames`, with those from before segmentation offload cut to size.
  std::size_t capacity = 0;              // The payload of a full segment.
  bool capacity_assumed = false;
  std::size_t missing_bytes = 0;
  std::size_t acknowledged_bytes = 0;

  // No capture shows these. Whoever ran the handshake may fill them in.
  std::vector<std::size_t> writes;  // To the socket.
  std::optional<int> waits;         // How often the sender stopped for an ACK: a round trip each.

  std::optional<QuicFlight> quic;

  [[nodiscard]] const Message* find_message(MessageType type) const;
  [[nodiscard]] std::size_t count_ip_bytes() const;
  /// By how many bytes its last segment can grow.
  [[nodiscard]] std::size_t get_headroom() const;
  /// Segments that the window has left after this flight: negative if it overflows.
  [[nodiscard]] int count_spare_window_segments(int window) const { return window - static_cast<int>(wire.size()); }
  /// By how many bytes it can grow within the window: negative, the bytes that lie beyond.
  [[nodiscard]] std::int64_t count_spare_window_bytes(int window) const;
  /// Whether `segment`, one of `frames` or `wire`, holds any of these bytes of its messages.
  [[nodiscard]] bool carries_bytes(const CapturedSegment& segment, Range bytes) const;
  /// How many of `segments`, which are `frames` or `wire`, hold a part of `message`.
  [[nodiscard]] std::size_t count_carriers(std::span<const CapturedSegment> segments, const Message& message) const;
  /// The first and last of `wire` that hold these bytes, counting from 1.
  [[nodiscard]] std::optional<std::array<std::size_t, 2>> find_segment_span(Range bytes) const;
  [[nodiscard]] std::optional<std::array<std::size_t, 2>> find_server_name_segments() const;
  [[nodiscard]] std::optional<Duration> get_first_time() const;
  [[nodiscard]] std::optional<Duration> get_last_time() const;
};

struct CaptureFinding {
  enum class Severity : std::uint8_t { note, problem };

  std::string_view code;
  Severity severity;
  std::string text;            // Safe to print.
  std::optional<Side> side;    // The end that caused it, if the packets show one.
  bool is_root_cause = false;  // It explains the problems that are listed before it.
};

/// How far the packets show the handshake to have come.
enum class Completion : std::uint8_t {
  complete,                    // Both ends finished.
  aborted,                     // By an alert that was read, or recognized by its size.
  unfinished,                  // The last flight is not in the capture.
  last_flight_unacknowledged,  // It was retransmitted, or answered by a reset.
  certificate_rejected,        // The server answered the client's certificate with nothing but an encrypted alert.
  certificate_dropped,         // The server answered it by closing the connection.
  certificate_unconfirmed,     // The capture does not show what the server made of it.
  alert_ambiguous,             // The server's only answer is an encrypted alert, which may be close_notify.
};

/// One TLS handshake. The client is the side that sent the ClientHello.
struct CapturedHandshake {
  protocol::SocketAddress client;
  protocol::SocketAddress server;
  std::uint64_t first_frame = 0;
  Duration start{};                             // On the capture's clock.
  std::optional<Duration> tcp_time;             // From the first SYN to the SYN-ACK.
  std::vector<Flight> flights;                  // The first opens with the ClientHello.
  std::optional<Alert> alert;                   // One that ended the handshake before its last flight.
  std::string_view framing;                     // The protocol that wraps the TLS records, if any.
  bool has_last_flight = false;                 // The capture shows the flight that ends the handshake.
  bool complete = false;                        // The capture shows that both ends finished.
  bool has_secrets = false;                     // The key log has an entry for it.
  int initial_window = default_initial_window;  // In segments. No capture shows it either.
  std::vector<CaptureFinding> findings;
  Completion completion = Completion::unfinished;
  bool has_client_certificate = false;  // The client sent a Certificate message, perhaps an empty one.
  std::optional<QuicDetails> quic;

  [[nodiscard]] const Flight* find_flight(FlightKind kind) const;
  /// The hello that opens a flight, or null.
  [[nodiscard]] const Message* find_hello(FlightKind kind) const;
  [[nodiscard]] const Message& get_client_hello() const { return flights.front().messages.front(); }
  /// From the ServerHello; before TLS 1.3, from the ServerKeyExchange.
  [[nodiscard]] std::optional<GroupId> get_group() const;
  /// Empty if the capture does not show what the server selected.
  [[nodiscard]] std::optional<bool> is_post_quantum() const;
  [[nodiscard]] bool offers_post_quantum() const;
  /// 0 if the capture does not show it.
  [[nodiscard]] std::uint16_t get_version() const;
  [[nodiscard]] bool is_resumed() const;
  [[nodiscard]] bool has_problem() const;
  /// The problem under which a summary counts the handshake, or null.
  [[nodiscard]] const CaptureFinding* find_primary_problem() const;
  /// From the ClientHello to the end of the last flight, if the handshake is complete.
  [[nodiscard]] std::optional<Duration> get_tls_time() const;
};

using HandshakeSink = std::function<void(CapturedHandshake)>;

}  // namespace pqshake::capture
