#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>

#include "backend/remote/connection.h"
#include "os/tcp_socket.h"

namespace pqshake::remote {

/// A connection over TCP. After the exchange it sends close_notify and waits briefly for the server's, since a ticket
/// or the rejection of the client's certificate comes only then.
class ClientConnection final : public Connection, tls::Observer {
 public:
  /// Connects at once.
  ClientConnection(const Route& route, Exchange exchange, SendOptions delivery = {});

  [[nodiscard]] pollfd get_poll_request() const override;
  [[nodiscard]] Instant get_wake_time() const override {
    return resume_at_ ? std::min(*resume_at_, deadline_) : deadline_;
  }
  void handle_events(short events) override;

  [[nodiscard]] bool is_finished() const override { return phase_ == Phase::finished; }
  [[nodiscard]] const ConnectionReport& get_report() const override { return report_; }
  [[nodiscard]] tls::Session& get_session() override { return std::get<tls::Session>(exchange_); }

 private:
  enum class Phase : std::uint8_t {
    connecting,
    preamble,
    exchanging,
    closing,
    awaiting_acceptance,
    draining,
    finished
  };

  void on_write(ByteView bytes) override;
  void on_milestone(Milestone milestone) override;

  void check_closing();
  void check_acceptance();
  void start_draining();
  void handle_connected();
  void process_input(ByteView input);
  void continue_preamble(ByteView input);
  void continue_query(ByteView input);
  void continue_handshake(ByteView input);
  void send_bytes(ByteView bytes);
  void record_end(ConnectionStatus status, std::string reason);
  [[nodiscard]] std::string describe_timeout() const;

  os::TcpSocket socket_;
  Exchange exchange_;
  SendOptions delivery_;
  std::optional<Preamble> preamble_;
  Route route_;
  Phase phase_ = Phase::connecting;
  Instant start_;
  Instant deadline_;
  Instant final_deadline_;
  bool is_certificate_pending_ = false;  // The client has sent a Certificate, and has received nothing since.
  ByteBuffer delayed_bytes_;             // The rest of a split hello.
  std::optional<Instant> resume_at_;
  ConnectionReport report_;
};

}  // namespace pqshake::remote
