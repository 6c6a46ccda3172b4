#include "backend/quic/endpoint.h"

#include <openssl/err.h>
#include <openssl/rand.h>
#include <openssl/ssl.h>

#include <algorithm>
#include <array>
#include <format>
#include <tuple>
#include <utility>

#include "backend/quic/packet_recorder.h"
#include "base/error.h"
#include "base/text.h"
#include "tls/openssl.h"
#include "tls/session_state.h"

namespace pqshake::quic {
namespace {

// Flow control never limits a transfer: the window is at least this, and at least the response.
constexpr std::int64_t min_flow_window_bytes = 16 << 20;
// An HTTP/3 peer closes the connection unless it may open its control stream and two for QPACK.
constexpr std::uint64_t unidirectional_stream_count = 3;

ngtcp2_tstamp to_timestamp(Duration time) { return static_cast<ngtcp2_tstamp>(time.count()); }

void require_ngtcp2_success(std::int64_t result, std::string_view attempt) {
  if (result < 0) throw Error{std::format("cannot {}: {}", attempt, ngtcp2_strerror(static_cast<int>(result)))};
}

ngtcp2_transport_params make_transport_parameters(std::int64_t response_bytes) {
  ngtcp2_transport_params parameters;
  ngtcp2_transport_params_default(&parameters);
  const auto window = static_cast<std::uint64_t>(std::max(min_flow_window_bytes, response_bytes));
  parameters.initial_max_data = window;
  parameters.initial_max_stream_data_bidi_local = window;
  parameters.initial_max_stream_data_bidi_remote = window;
  parameters.initial_max_stream_data_uni = window;
  parameters.initial_max_streams_bidi = 1;
  parameters.initial_max_streams_uni = unidirectional_stream_count;
  return parameters;
}

/// Gives a client the server's parameters, as it would have saved them with its ticket.
void restore_server_parameters(ngtcp2_conn* connection, const ngtcp2_transport_params& parameters) {
  std::array<std::uint8_t, 256> encoded{};
  const ngtcp2_ssize size = ngtcp2_transport_params_encode(encoded.data(), encoded.size(), &parameters);
  require_ngtcp2_success(size, "encode transport parameters");
  require_ngtcp2_success(
      ngtcp2_conn_decode_and_set_0rtt_transport_params(connection, encoded.data(), static_cast<std::size_t>(size)),
      "restore transport parameters");
}

bool ends_with_initial_data(const Datagram& datagram) {
  return !datagram.packets.empty() && datagram.packets.back().type == QuicPacketType::initial &&
         !datagram.packets.back().data.empty();
}

std::string describe_connection_close(const ngtcp2_ccerr& close) {
  constexpr std::uint64_t alert_mask = 0xff;
  constexpr std::size_t max_reason_bytes = 200;
  const std::string reason = escape_control_characters(
      {reinterpret_cast<const char*>(close.reason), std::min(close.reasonlen, max_reason_bytes)});
  const std::string suffix = reason.empty() ? "" : ": " + reason;
  if (close.type == NGTCP2_CCERR_TYPE_TRANSPORT && (close.error_code & ~alert_mask) == NGTCP2_CRYPTO_ERROR) {
    const auto alert = static_cast<int>(close.error_code & alert_mask);
    // OpenSSL's table lacks the alerts that TLS 1.3 added.
    const std::string name = SSL_alert_desc_string_long(alert);
    return std::format("alert from the peer: {}{}", name == "unknown" ? std::format("number {}", alert) : name, suffix);
  }
  return std::format("the peer closed the connection with error code {:#x}{}", close.error_code, suffix);
}

}  // namespace

ngtcp2_cc_algo parse_congestion_control(std::string_view name) {
  if (name == "cubic") return NGTCP2_CC_ALGO_CUBIC;
  if (name == "reno") return NGTCP2_CC_ALGO_RENO;
  if (name == "bbr") return NGTCP2_CC_ALGO_BBR;
  throw InputError{std::format("cc={} is not available with transport=quic; use cubic, reno or bbr", name)};
}

const ngtcp2_path& get_nominal_path() {
  static ngtcp2_sockaddr_in address{.sin_family = NGTCP2_AF_INET};
  static const ngtcp2_addr end{reinterpret_cast<ngtcp2_sockaddr*>(&address), sizeof address};
  static const ngtcp2_path path{.local = end, .remote = end};
  return path;
}

Endpoint::Endpoint(tls::Session session, const EndpointOptions& options, Duration now, const AcceptedInitial* initial)
    : session_{std::move(session)}, options_{options}, side_{initial ? Side::server : Side::client} {
  [[maybe_unused]] static const int initialized = ngtcp2_crypto_ossl_init();
  create_connection(now, initial);
  attach_tls();
}

// SSL_free calls the helper, which would use the deleted connection if it found the reference.
Endpoint::~Endpoint() { SSL_set_app_data(session_.get_state().ssl.get(), nullptr); }

ngtcp2_callbacks Endpoint::make_callbacks() {
  ngtcp2_callbacks callbacks{};
  callbacks.client_initial = [](ngtcp2_conn* connection, void* self) {
    if (!static_cast<Endpoint*>(self)->options_.bypasses_tls) return ngtcp2_crypto_client_initial_cb(connection, self);
    // This is the only public function that installs Initial keys without starting TLS.
    const ngtcp2_pkt_hd header{.scid = *ngtcp2_conn_get_dcid(connection)};
    return ngtcp2_crypto_recv_retry_cb(connection, &header, self);
  };
  callbacks.recv_client_initial = ngtcp2_crypto_recv_client_initial_cb;
  callbacks.recv_crypto_data = [](ngtcp2_conn* connection, ngtcp2_encryption_level level, std::uint64_t offset,
                                  const std::uint8_t* data, std::size_t size, void* self) {
    Endpoint& endpoint = *static_cast<Endpoint*>(self);
    if (!endpoint.options_.bypasses_tls)
      return ngtcp2_crypto_recv_crypto_data_cb(connection, level, offset, data, size, self);
    endpoint.raw_answer_.append_range(ByteView{data, size});
    return 0;
  };
  callbacks.encrypt = PacketRecorder::encrypt_packet;
  callbacks.decrypt = ngtcp2_crypto_decrypt_cb;
  callbacks.hp_mask = ngtcp2_crypto_hp_mask_cb;
  callbacks.update_key = ngtcp2_crypto_update_key_cb;
  callbacks.delete_crypto_aead_ctx = ngtcp2_crypto_delete_crypto_aead_ctx_cb;
  callbacks.delete_crypto_cipher_ctx = ngtcp2_crypto_delete_crypto_cipher_ctx_cb;
  callbacks.get_path_challenge_data = ngtcp2_crypto_get_path_challenge_data_cb;
  callbacks.version_negotiation = ngtcp2_crypto_version_negotiation_cb;
  callbacks.rand = [](std::uint8_t* bytes, std::size_t size, const ngtcp2_rand_ctx* context) {
    static_cast<Endpoint*>(context->native_handle)->fill_random_bytes({bytes, size});
  };
  callbacks.get_new_connection_id = [](ngtcp2_conn*, ngtcp2_cid* id, std::uint8_t* reset_token, std::size_t,
                                       void* self) {
    *id = static_cast<Endpoint*>(self)->make_connection_id();
    static_cast<Endpoint*>(self)->fill_random_bytes({reset_token, NGTCP2_STATELESS_RESET_TOKENLEN});
    return 0;
  };
  callbacks.handshake_confirmed = [](ngtcp2_conn*, void* self) {
    static_cast<Endpoint*>(self)->is_handshake_confirmed_ = true;
    return 0;
  };
  callbacks.recv_retry = [](ngtcp2_conn* connection, const ngtcp2_pkt_hd* header, void* self) {
    static_cast<Endpoint*>(self)->has_received_retry_ = true;
    return ngtcp2_crypto_recv_retry_cb(connection, header, self);
  };
  callbacks.recv_stream_data = [](ngtcp2_conn*, std::uint32_t flags, std::int64_t stream_id, std::uint64_t,
                                  const std::uint8_t*, std::size_t size, void* self, void*) {
    static_cast<Endpoint*>(self)->receive_stream_data(stream_id, size, (flags & NGTCP2_STREAM_DATA_FLAG_FIN) != 0);
    return 0;
  };
  return callbacks;
}

void Endpoint::create_connection(Duration now, const AcceptedInitial* initial) {
  static const ngtcp2_callbacks callbacks = make_callbacks();
  ngtcp2_settings settings;
  ngtcp2_settings_default(&settings);
  settings.initial_ts = to_timestamp(now);
  settings.initial_rtt = to_timestamp(options_.initial_rtt);
  settings.cc_algo = options_.congestion_control;
  settings.max_tx_udp_payload_size = options_.datagram_bytes;
  settings.no_tx_udp_payload_size_shaping = 1;
  settings.no_pmtud = 1;
  settings.rand_ctx.native_handle = this;
  ngtcp2_transport_params parameters = make_transport_parameters(options_.response_bytes);
  const ngtcp2_cid own_id = make_connection_id();

  ngtcp2_conn* connection = nullptr;
  if (initial) {
    const ngtcp2_pkt_hd& header = initial->header;
    if (initial->token_type != NGTCP2_TOKEN_TYPE_UNKNOWN) {
      settings.token = header.token;
      settings.tokenlen = header.tokenlen;
      settings.token_type = initial->token_type;
    }
    parameters.original_dcid = initial->original_id;
    parameters.original_dcid_present = 1;
    parameters.retry_scid = header.dcid;
    parameters.retry_scid_present = initial->token_type == NGTCP2_TOKEN_TYPE_RETRY ? 1 : 0;
    require_ngtcp2_success(ngtcp2_conn_server_new(&connection, &header.scid, &own_id, &get_nominal_path(),
                                                  header.version, &callbacks, &settings, &parameters, nullptr, this),
                           "create a QUIC server connection");
  } else {
    settings.token = options_.token.data();
    settings.tokenlen = options_.token.size();
    const ngtcp2_cid peer_id = make_connection_id();
    require_ngtcp2_success(
        ngtcp2_conn_client_new(&connection, &peer_id, &own_id, &get_nominal_path(), NGTCP2_PROTO_VER_V1, &callbacks,
                               &settings, &parameters, nullptr, this),
        "create a QUIC client connection");
  }
  connection_.reset(connection);
  if (!initial && options_.uses_early_data) restore_server_parameters(connection, parameters);
}

void Endpoint::attach_tls() {
  session_.get_state().is_quic = true;
  SSL* ssl = session_.get_state().ssl.get();
  ngtcp2_crypto_ossl_ctx* context = nullptr;
  require_ngtcp2_success(ngtcp2_crypto_ossl_ctx_new(&context, ssl), "attach TLS to QUIC");
  tls_context_.reset(context);
  ngtcp2_conn_set_tls_native_handle(connection_.get(), context);
  const auto configure_session =
      side_ == Side::client ? ngtcp2_crypto_ossl_configure_client_session : ngtcp2_crypto_ossl_configure_server_session;
  tls::require_success(configure_session(ssl) == 0, "attach TLS to QUIC");
  if (options_.uses_early_data) {
    // RFC 9001, section 4.6.1: the only limit that a ticket for QUIC may have.
    if (SSL_SESSION* ticket = SSL_get_session(ssl)) SSL_SESSION_set_max_early_data(ticket, UINT32_MAX);
    tls::require_success(SSL_set_quic_tls_early_data_enabled(ssl, 1) == 1, "enable early data");
  }
  reference_ = {[](ngtcp2_crypto_conn_ref* reference) { return static_cast<ngtcp2_conn*>(reference->user_data); },
                connection_.get()};
  SSL_set_app_data(ssl, &reference_);
}

void Endpoint::fill_random_bytes(ByteSpan bytes) {
  if (!options_.random_key) {
    // It cannot fail here, as the TLS session has already drawn from it.
    std::ignore = RAND_bytes(bytes.data(), static_cast<int>(bytes.size()));
    return;
  }
  for (std::uint8_t& byte : bytes) {
    byte = static_cast<std::uint8_t>(options_.random_key->derive_key(random_draw_count_++).get_bits());
  }
}

ngtcp2_cid Endpoint::make_connection_id() {
  ngtcp2_cid id{.datalen = connection_id_bytes};
  fill_random_bytes({id.data, id.datalen});
  return id;
}

void Endpoint::receive_stream_data(std::int64_t stream_id, std::size_t byte_count, bool is_last) {
  if (ngtcp2_is_bidi_stream(stream_id) == 0) return;
  received_stream_bytes_ += static_cast<std::int64_t>(byte_count);
  if (side_ == Side::server && is_last) {
    stream_id_ = stream_id;
    queued_stream_bytes_ = options_.response_bytes;
  }
}

void Endpoint::queue_request() {
  if (side_ == Side::server || options_.response_bytes == 0 || !request_.empty()) return;
  if (!options_.uses_early_data && !is_handshake_complete()) return;
  if (ngtcp2_conn_open_bidi_stream(connection_.get(), &stream_id_, nullptr) != 0) return;
  request_ = std::format("GET /?bytes={}\r\n", options_.response_bytes);
  queued_stream_bytes_ = std::ssize(request_);
}

void Endpoint::receive_datagram(ByteView datagram, Duration now) {
  if (error_code_ != 0) return;
  // SSL_get_error would take an earlier error on this thread for this connection's.
  if (ERR_peek_error() != 0) ERR_clear_error();
  has_new_input_ = true;
  record_failure(ngtcp2_conn_read_pkt(connection_.get(), &get_nominal_path(), nullptr, datagram.data(), datagram.size(),
                                      to_timestamp(now)));
}

std::optional<Duration> Endpoint::get_expiry() const {
  const ngtcp2_tstamp expiry = ngtcp2_conn_get_expiry(connection_.get());
  if (error_code_ != 0 || expiry > to_timestamp(Duration::max())) return std::nullopt;
  return Duration{static_cast<Duration::rep>(expiry)};
}

void Endpoint::handle_expiry(Duration now) {
  if (error_code_ == 0) record_failure(ngtcp2_conn_handle_expiry(connection_.get(), to_timestamp(now)));
}

/// Returns the datagram's size, or 0 if nothing can be sent now.
std::size_t Endpoint::write_datagram(ByteSpan buffer, Duration now) {
  // ngtcp2 refers to stream data until it is acknowledged.
  static std::array<std::uint8_t, NGTCP2_MAX_TX_UDP_PAYLOAD_SIZE> response_filler{};
  const auto remaining_bytes = static_cast<std::size_t>(queued_stream_bytes_ - written_stream_bytes_);
  const ngtcp2_vec data =
      side_ == Side::client
          ? ngtcp2_vec{reinterpret_cast<std::uint8_t*>(request_.data()) + written_stream_bytes_, remaining_bytes}
          : ngtcp2_vec{response_filler.data(), std::min(remaining_bytes, response_filler.size())};
  ngtcp2_ssize accepted_bytes = 0;
  const ngtcp2_ssize size = ngtcp2_conn_writev_stream(
      connection_.get(), nullptr, nullptr, buffer.data(), buffer.size(), &accepted_bytes,
      data.len == remaining_bytes ? NGTCP2_WRITE_STREAM_FLAG_FIN : NGTCP2_WRITE_STREAM_FLAG_NONE,
      remaining_bytes > 0 ? stream_id_ : -1, &data, 1, to_timestamp(now));
  if (size < 0) {
    record_failure(static_cast<int>(size));
    return 0;
  }
  written_stream_bytes_ += std::max<ngtcp2_ssize>(accepted_bytes, 0);
  return static_cast<std::size_t>(size);
}

std::vector<Datagram> Endpoint::write_burst(Duration now, std::size_t max_datagram_bytes) {
  std::vector<Datagram> burst;
  if (error_code_ != 0) return burst;
  // Until a Handshake packet is in flight, ngtcp2 lets a server exceed the window, to avoid a deadlock. A ServerHello
  // of any size would leave at once, against RFC 9002, section 7. So a burst of Initial data ends at a full window, and
  // the pacing timer that follows sends nothing.
  const bool has_input = std::exchange(has_new_input_, false);
  if (!has_input && std::exchange(ignores_pacing_timer_, false) && is_window_full()) return burst;
  queue_request();
  std::array<std::uint8_t, NGTCP2_MAX_TX_UDP_PAYLOAD_SIZE> storage;
  const ByteSpan buffer =
      ByteSpan{storage}.first(std::min({storage.size(), options_.datagram_bytes, max_datagram_bytes}));
  const std::size_t quantum = ngtcp2_conn_get_send_quantum(connection_.get());
  PacketRecorder recorder;
  for (std::size_t burst_bytes = 0; burst.empty() || burst_bytes + buffer.size() <= quantum;) {
    const ByteView payload = buffer.first(write_datagram(buffer, now));
    if (payload.empty()) break;
    burst_bytes += payload.size();
    burst.push_back({{payload.begin(), payload.end()}, recorder.take_packets()});
    if (side_ == Side::server && is_window_full() && ends_with_initial_data(burst.back())) {
      ignores_pacing_timer_ = true;
      break;
    }
  }
  // Without this call, ngtcp2 does not pace.
  ngtcp2_conn_update_pkt_tx_time(connection_.get(), to_timestamp(now));
  return burst;
}

ByteBuffer Endpoint::write_close(Duration now) {
  ngtcp2_ccerr reason;
  ngtcp2_ccerr_default(&reason);
  if (const std::uint8_t alert = ngtcp2_conn_get_tls_alert(connection_.get()); alert != 0) {
    ngtcp2_ccerr_set_tls_alert(&reason, alert, nullptr, 0);
  } else if (error_code_ != 0) {
    ngtcp2_ccerr_set_liberr(&reason, error_code_, nullptr, 0);
  }
  ByteBuffer datagram(options_.datagram_bytes);
  const ngtcp2_ssize size = ngtcp2_conn_write_connection_close(connection_.get(), nullptr, nullptr, datagram.data(),
                                                               datagram.size(), &reason, to_timestamp(now));
  datagram.resize(static_cast<std::size_t>(std::max<ngtcp2_ssize>(size, 0)));
  return datagram;
}

bool Endpoint::is_handshake_complete() const { return ngtcp2_conn_get_handshake_completed(connection_.get()) != 0; }

bool Endpoint::is_window_full() const { return ngtcp2_conn_get_cwnd_left(connection_.get()) == 0; }

ngtcp2_conn_info Endpoint::get_statistics() const {
  ngtcp2_conn_info statistics{};
  ngtcp2_conn_get_conn_info(connection_.get(), &statistics);
  return statistics;
}

void Endpoint::record_failure(int error_code) {
  if (error_code == 0) return;
  error_code_ = error_code;
  if (error_code == NGTCP2_ERR_DRAINING) {
    failure_ = describe_connection_close(*ngtcp2_conn_get_ccerr(connection_.get()));
  } else if (error_code == NGTCP2_ERR_RECV_VERSION_NEGOTIATION) {
    failure_ = "the server does not support QUIC version 1";
  } else if (error_code == NGTCP2_ERR_CRYPTO_BUFFER_EXCEEDED) {
    failure_ = "a handshake flight is too large for ngtcp2, which buffers at most 65536 bytes of it";
  } else if (ERR_peek_error() != 0) {
    session_.get_state().check_result(-1);
    failure_ = session_.get_failure();
  }
  if (failure_.empty()) failure_ = std::format("ngtcp2 reported {}", ngtcp2_strerror(error_code));
}

}  // namespace pqshake::quic
