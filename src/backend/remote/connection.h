#pragma once

#include <poll.h>

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "backend/remote/starttls.h"
#include "model/quic_flights.h"
#include "protocol/packet.h"
#include "tls/session.h"

namespace pqshake::remote {

/// How to reach a server.
struct Route {
  protocol::SocketAddress address;
  const StartTls* starttls = nullptr;
  Duration timeout{};           // For the whole connection.
  bool waits_for_close = true;  // After close_notify, wait briefly for the server to close.
  /// If set, `address` is an HTTP proxy, and this is the HOST:PORT of the CONNECT request.
  std::string tunnel_target;
  bool sends_proxy_header = false;  // The PROXY protocol, version 1.
  /// If positive, the plaintext preamble gets this much time, and `timeout` restarts with the ClientHello.
  Duration preamble_timeout{};
  /// If set, close_notify is withheld for this long after the handshake, and a close in that time without application
  /// data is a failure. The connection then lasts until the server's FIN, so the next one cannot overlap it at the
  /// server.
  std::optional<Duration> acceptance_wait;
  Transport transport = Transport::tcp;
  Duration initial_rtt = QuicSpec{}.initial_rtt;  // QUIC.

  [[nodiscard]] bool has_preamble() const { return starttls || sends_proxy_header || !tunnel_target.empty(); }
};

/// How a connection's bytes are handed to the transport.
struct SendOptions {
  std::size_t split_at = 0;           // Send only this much of the hello at first. 0: all of it.
  Duration pause{};                   // Before the rest.
  int mss = 0;                        // Keep the segments of both directions to this size. 0: as the path has it.
  std::size_t first_record_size = 0;  // Fragment the hello into two TLS records, the first with this payload size.
  /// Send the last ACK of the TCP handshake with the first bytes of the hello. A proxy that routes by the bytes that it
  /// has when it accepts the connection then behaves the same every time. Ignored if there is a preamble.
  bool defers_handshake_ack = false;
  std::int64_t datagram_bytes = QuicSpec{}.datagram_bytes;  // QUIC.
  /// QUIC. If positive, the client answers only after the server has been silent for this long. Each flight is then
  /// whole, as on a long path, and `ConnectionReport::flights` counts them.
  Duration flight_gap{};
};

/// Bytes to send in place of a handshake. The connection is done once a record has come back.
struct RawQuery {
  ByteBuffer record;
};

enum class ConnectionStatus : std::uint8_t {
  done,
  closed,    // Refused, reset or closed.
  rejected,  // By an alert, a local check, or bytes of another protocol.
  timeout,
};

/// Times run from just before connect(), on the wall clock.
struct ConnectionReport {
  ConnectionStatus status = ConnectionStatus::done;
  std::string reason;  // Safe to print.
  Duration ended{};
  std::optional<Duration> connected;
  std::array<std::optional<Duration>, 4> milestones;
  Duration cpu{};
  PerDirection<std::int64_t> bytes;  // Until it was done.
  int mss = 0;                       // The payload of a full segment from here.
  ByteBuffer answer;                 // To a `RawQuery`: a TLS record, or in QUIC a bare handshake message.
  bool is_server_blocked = false;    // The client has finished, but its last flight never got through.
  bool is_tunnel_pending = false;    // The HTTP proxy has not accepted the CONNECT request.
  bool is_limit_announced = false;   // The server refused in plain text, naming a connection limit.
  bool has_retransmitted = false;    // Known only with `Route::acceptance_wait`.
  std::optional<Duration> hello_sent;

  // QUIC. There, `connected` is the arrival of the server's first datagram.
  std::optional<int> alert;                  // In the server's CONNECTION_CLOSE.
  std::vector<std::uint32_t> quic_versions;  // From a Version Negotiation packet.
  QuicFlights flights;
  bool has_small_handshake_datagram = false;  // Below 1,200 bytes, and starting with a Handshake packet.

  [[nodiscard]] std::optional<Duration> get_milestone_time(Milestone milestone) const {
    return milestones.at(static_cast<std::size_t>(milestone));
  }
};

/// One connection to a real server, as a non-blocking state machine.
class Connection {
 public:
  using Exchange = std::variant<tls::Session, RawQuery>;

  virtual ~Connection() = default;

  [[nodiscard]] virtual pollfd get_poll_request() const = 0;
  /// When `handle_events` must run even if the socket has no events.
  [[nodiscard]] virtual Instant get_wake_time() const = 0;
  virtual void handle_events(short events) = 0;

  [[nodiscard]] virtual bool is_finished() const = 0;
  [[nodiscard]] virtual const ConnectionReport& get_report() const = 0;
  /// Not for a `RawQuery`.
  [[nodiscard]] virtual tls::Session& get_session() = 0;
};

}  // namespace pqshake::remote
