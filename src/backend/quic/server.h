#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "backend/quic/endpoint.h"

namespace pqshake::quic {

/// A token as from an earlier connection's NEW_TOKEN frame. Every `Server` accepts it.
[[nodiscard]] ByteBuffer make_address_token();

/// Serves one client: it validates the address, sends Retry packets and starts the connection.
class Server {
 public:
  /// With `requires_token`, every Initial packet without a token gets a Retry.
  Server(std::function<tls::Session()> create_session, const EndpointOptions& options, bool requires_token)
      : create_session_{std::move(create_session)}, options_{options}, requires_token_{requires_token} {}

  void receive_datagram(ByteView datagram, Duration now);

  /// The Retry packets that are due, and then the connection's burst.
  [[nodiscard]] std::vector<Datagram> write_burst(Duration now);

  /// Null until it has accepted an Initial packet.
  [[nodiscard]] Endpoint* get_endpoint() { return endpoint_ ? &*endpoint_ : nullptr; }

  /// Whether the connection may send less than one more full datagram (RFC 9000, section 8.1).
  [[nodiscard]] bool is_amplification_limited() const;

 private:
  void accept_connection(const ngtcp2_pkt_hd& header, Duration now);
  void queue_retry(const ngtcp2_pkt_hd& header, Duration now);

  std::function<tls::Session()> create_session_;
  EndpointOptions options_;
  bool requires_token_;
  std::optional<Endpoint> endpoint_;
  std::vector<Datagram> retries_;
  std::uint64_t retry_count_ = 0;
  bool is_address_validated_ = false;
  bool has_retry_token_ = false;
  std::int64_t amplification_credit_bytes_ = 0;
};

}  // namespace pqshake::quic
