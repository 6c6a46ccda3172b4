#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>

#include "backend/quic/endpoint.h"
#include "backend/remote/connection.h"
#include "backend/remote/udp_socket.h"

namespace pqshake::remote {

/// A connection over QUIC version 1. It opens no stream. After the handshake it waits for HANDSHAKE_DONE and then for
/// `Route::acceptance_wait`, since a ticket or the rejection of the client's certificate comes only then.
class QuicConnection final : public Connection {
 public:
  /// Sends the ClientHello at once.
  QuicConnection(const Route& route, Exchange exchange, SendOptions delivery);

  [[nodiscard]] pollfd get_poll_request() const override { return {.fd = socket_.get_fd(), .events = POLLIN}; }
  [[nodiscard]] Instant get_wake_time() const override;
  void handle_events(short events) override;

  [[nodiscard]] bool is_finished() const override { return is_finished_; }
  [[nodiscard]] const ConnectionReport& get_report() const override { return report_; }
  [[nodiscard]] tls::Session& get_session() override { return endpoint_.get_session(); }

 private:
  [[nodiscard]] Duration get_elapsed_time() const;
  [[nodiscard]] bool has_server_hello() const;
  [[nodiscard]] bool is_counting_flights() const;

  void receive_datagram(ByteView datagram);
  void record_progress();
  void send_due_datagrams();
  void start_flight();
  void check_end();
  void finish_after_failure();
  void finish_connection(ConnectionStatus status, std::string reason);
  [[nodiscard]] std::string describe_timeout() const;

  Route route_;
  SendOptions delivery_;
  bool is_query_;
  UdpSocket socket_;
  quic::Endpoint endpoint_;
  Instant start_;
  ConnectionReport report_;

  // These times count from `start_`.
  Duration deadline_;
  std::optional<Duration> resume_time_;  // Until then, nothing is sent and the endpoint's timers do not run.

  std::deque<ByteBuffer> queued_datagrams_;
  ByteBuffer source_id_;
  std::size_t token_bytes_ = 0;
  std::size_t largest_answer_bytes_ = 0;  // Among the datagrams that are QUIC.
  bool is_flight_answered_ = true;
  bool is_address_validated_ = false;
  bool is_awaiting_acceptance_ = false;
  bool is_finished_ = false;
};

}  // namespace pqshake::remote
