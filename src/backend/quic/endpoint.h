#pragma once

#include <ngtcp2/ngtcp2.h>
#include <ngtcp2/ngtcp2_crypto.h>
#include <ngtcp2/ngtcp2_crypto_ossl.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "base/random.h"
#include "base/units.h"
#include "model/trace.h"
#include "protocol/quic_packet.h"
#include "tls/session.h"

namespace pqshake::quic {

inline constexpr std::size_t connection_id_bytes = 8;

struct EndpointOptions {
  Duration initial_rtt = std::chrono::milliseconds{333};
  std::size_t datagram_bytes = protocol::quic_min_datagram_bytes;
  ngtcp2_cc_algo congestion_control = NGTCP2_CC_ALGO_CUBIC;
  std::optional<RandomKey> random_key;  // For connection IDs and the order of frames. Empty: OpenSSL's generator.
  std::int64_t response_bytes = 0;      // 0: no request and no response.
  bool uses_early_data = false;
  bool bypasses_tls = false;  // A client's caller submits the ClientHello, and reads the answer with `get_raw_answer`.
  ByteView token;             // A client sends it in its Initial packets.
};

/// The Initial packet with which a server's connection starts.
struct AcceptedInitial {
  ngtcp2_pkt_hd header{};
  ngtcp2_token_type token_type = NGTCP2_TOKEN_TYPE_UNKNOWN;  // Unknown: the address is not validated.
  ngtcp2_cid original_id{};                                  // The client's first destination connection ID.
};

struct Datagram {
  ByteBuffer payload;
  /// Their ranges are offsets within the CRYPTO stream of the packet's level, or within the application's stream.
  std::vector<TracedQuicPacket> packets;
};

/// Throws `InputError` unless ngtcp2 has the algorithm `name`.
[[nodiscard]] ngtcp2_cc_algo parse_congestion_control(std::string_view name);

/// The addresses that ngtcp2 is told. They never change, and no datagram contains them.
[[nodiscard]] const ngtcp2_path& get_nominal_path();

/// One side of a QUIC version 1 connection, with its request or response. It touches no socket and no clock: `now`
/// counts from any fixed origin, and must not decrease. After a failure, it reads and writes nothing.
class Endpoint {
 public:
  /// A client, or with `initial` a server. `session` must not have processed any input.
  Endpoint(tls::Session session, const EndpointOptions& options, Duration now,
           const AcceptedInitial* initial = nullptr);
  Endpoint(const Endpoint&) = delete;
  Endpoint& operator=(const Endpoint&) = delete;
  ~Endpoint();

  void receive_datagram(ByteView datagram, Duration now);

  /// When `handle_expiry` and then `write_burst` are due. Empty: no timer is set.
  [[nodiscard]] std::optional<Duration> get_expiry() const;
  void handle_expiry(Duration now);

  /// All that the window, the amplification limit and pacing allow now. `max_datagram_bytes` lowers the size limit.
  [[nodiscard]] std::vector<Datagram> write_burst(Duration now, std::size_t max_datagram_bytes = SIZE_MAX);
  /// A CONNECTION_CLOSE that reports the failure, if there is one. Empty if the connection cannot send it.
  [[nodiscard]] ByteBuffer write_close(Duration now);

  [[nodiscard]] bool is_handshake_complete() const;
  [[nodiscard]] bool is_handshake_confirmed() const { return is_handshake_confirmed_; }
  [[nodiscard]] bool has_received_retry() const { return has_received_retry_; }
  /// Bytes of the request or response that it has read, and that it has been given to send.
  [[nodiscard]] std::int64_t get_received_stream_bytes() const { return received_stream_bytes_; }
  [[nodiscard]] std::int64_t get_queued_stream_bytes() const { return queued_stream_bytes_; }
  [[nodiscard]] ByteView get_raw_answer() const { return raw_answer_; }
  [[nodiscard]] bool is_window_full() const;
  [[nodiscard]] ngtcp2_conn_info get_statistics() const;

  /// 0, or the NGTCP2_ERR_* code that ended the connection.
  [[nodiscard]] int get_error_code() const { return error_code_; }
  /// Empty unless the connection has ended.
  [[nodiscard]] const std::string& get_failure() const { return failure_; }

  [[nodiscard]] tls::Session& get_session() { return session_; }
  [[nodiscard]] const tls::Session& get_session() const { return session_; }
  [[nodiscard]] ngtcp2_conn* get_connection() const { return connection_.get(); }

 private:
  [[nodiscard]] static ngtcp2_callbacks make_callbacks();
  void create_connection(Duration now, const AcceptedInitial* initial);
  void attach_tls();
  void fill_random_bytes(ByteSpan bytes);
  [[nodiscard]] ngtcp2_cid make_connection_id();
  void receive_stream_data(std::int64_t stream_id, std::size_t byte_count, bool is_last);
  void queue_request();
  [[nodiscard]] std::size_t write_datagram(ByteSpan buffer, Duration now);
  void record_failure(int error_code);

  tls::Session session_;
  EndpointOptions options_;
  Side side_;
  std::uint64_t random_draw_count_ = 0;
  ngtcp2_crypto_conn_ref reference_{};
  std::unique_ptr<ngtcp2_crypto_ossl_ctx, decltype(&ngtcp2_crypto_ossl_ctx_del)> tls_context_{
      nullptr, ngtcp2_crypto_ossl_ctx_del};
  std::unique_ptr<ngtcp2_conn, decltype(&ngtcp2_conn_del)> connection_{nullptr, ngtcp2_conn_del};

  ByteBuffer raw_answer_;
  std::string request_;
  std::int64_t stream_id_ = -1;
  std::int64_t queued_stream_bytes_ = 0;
  std::int64_t written_stream_bytes_ = 0;
  std::int64_t received_stream_bytes_ = 0;
  bool has_new_input_ = false;  // Since the last burst.
  bool ignores_pacing_timer_ = false;
  bool is_handshake_confirmed_ = false;
  bool has_received_retry_ = false;
  int error_code_ = 0;
  std::string failure_;
};

}  // namespace pqshake::quic
