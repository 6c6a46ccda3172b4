#include "tls/session_state.h"

#include <openssl/err.h>

#include <algorithm>
#include <format>

#include "base/error.h"
#include "tls/slh_dsa.h"

namespace pqshake::tls {
namespace {

using State = Session::State;

constexpr std::size_t usual_messages = 8;
constexpr long largest_chain_bytes = 1 << 20;  // OpenSSL's limit of 100 KiB is two SLH-DSA certificates.

// ngtcp2 keeps its own pointer in the connection's application data.
int get_state_index() {
  static const int index = SSL_get_ex_new_index(0, nullptr, nullptr, nullptr, nullptr);
  return index;
}

int read_input(BIO* bio, char* out, std::size_t room, std::size_t* count) {
  ByteView& input = static_cast<State*>(BIO_get_data(bio))->input;
  BIO_clear_retry_flags(bio);
  *count = std::min(room, input.size());
  if (*count == 0) {
    BIO_set_retry_read(bio);
    return 0;
  }
  std::copy_n(input.data(), *count, reinterpret_cast<std::uint8_t*>(out));
  input = input.subspan(*count);
  return 1;
}

int write_output(BIO* bio, const char* bytes, std::size_t size, std::size_t* count) {
  static_cast<State*>(BIO_get_data(bio))->observer->on_write(to_bytes({bytes, size}));
  *count = size;
  return 1;
}

// It stands where a socket would, below OpenSSL's own buffering, and so sees the same writes.
const BIO_METHOD* get_bio_method() {
  static const BIO_METHOD* const method = [] {
    BIO_METHOD* made = BIO_meth_new(BIO_get_new_index() | BIO_TYPE_SOURCE_SINK, "pqshake");
    require_success(made != nullptr, "start OpenSSL");
    BIO_meth_set_read_ex(made, read_input);
    BIO_meth_set_write_ex(made, write_output);
    BIO_meth_set_ctrl(made, [](BIO*, int command, long, void*) -> long { return command == BIO_CTRL_FLUSH; });
    return made;
  }();
  return method;
}

MessageKind get_message_kind(std::uint8_t type) {
  using enum MessageKind;
  switch (type) {
    case SSL3_MT_CLIENT_HELLO:
      return client_hello;
    case SSL3_MT_SERVER_HELLO:
      return server_hello;
    case SSL3_MT_ENCRYPTED_EXTENSIONS:
      return encrypted_extensions;
    case SSL3_MT_CERTIFICATE_REQUEST:
      return certificate_request;
    case SSL3_MT_CERTIFICATE:
    case SSL3_MT_COMPRESSED_CERTIFICATE:
      return certificate;
    case SSL3_MT_CERTIFICATE_VERIFY:
      return certificate_verify;
    case SSL3_MT_FINISHED:
      return finished;
    case SSL3_MT_END_OF_EARLY_DATA:
      return end_of_early_data;
    case SSL3_MT_NEWSESSION_TICKET:
      return new_session_ticket;
    default:
      return unknown;
  }
}

void on_handshake_message(State& state, ByteView message, bool sent) {
  MessageKind kind = get_message_kind(message.front());
  if (kind == MessageKind::server_hello) {
    const protocol::MessageFields hello = protocol::parse_message(message, false).facts;
    (hello.retry ? state.retry_request : state.server_hello) = hello;
    if (hello.retry) kind = MessageKind::hello_retry_request;
  }
  if (sent) {
    state.record_sent_message(kind);
  } else if (kind == MessageKind::new_session_ticket) {
    state.has_new_ticket = true;
  } else if (kind == MessageKind::encrypted_extensions) {
    state.has_encrypted_extensions = true;
  } else if (kind == MessageKind::certificate_request) {
    state.has_certificate_request = true;
  }
}

// OpenSSL reports each record's header as it seals the record, and each message after the last of its records.
void on_message(int sent, int /*version*/, int type, const void* bytes, std::size_t size, SSL* ssl, void* /*unused*/) {
  State& state = State::from_connection(ssl);
  const ByteView content{static_cast<const std::uint8_t*>(bytes), size};
  if (state.is_quic && sent != 0 && type == SSL3_RT_HANDSHAKE) state.record_bytes += size;
  if (type == SSL3_RT_HANDSHAKE && size > 0) on_handshake_message(state, content, sent != 0);
  if (sent == 0 || state.is_quic) return;
  if (type == SSL3_RT_HEADER) state.record_bytes += size + ByteReader{content.last(2)}.read_u16("length").value();
  if (type == SSL3_RT_CHANGE_CIPHER_SPEC) state.record_sent_message(MessageKind::change_cipher_spec);
  if (type == SSL3_RT_ALERT) state.record_sent_message(MessageKind::alert);
}

std::string explain_failure(const SSL* ssl) {
  const int reason = ERR_GET_REASON(ERR_peek_last_error());
  std::string text = take_openssl_error();
  if (reason == SSL_R_CERTIFICATE_VERIFY_FAILED) {
    return std::format("certificate rejected: {}", X509_verify_cert_error_string(SSL_get_verify_result(ssl)));
  }
  if (reason >= SSL_AD_REASON_OFFSET && reason <= SSL_AD_REASON_OFFSET + 255) {
    // This table lacks TLS 1.3's own alerts, but the error's text ends in "alert certificate required" or the like.
    const std::string_view name = SSL_alert_desc_string_long(reason - SSL_AD_REASON_OFFSET);
    const std::size_t word = text.find("alert ");
    return std::format("alert from the peer: {}",
                       name == "unknown" && word != std::string::npos ? std::string_view{text}.substr(word + 6) : name);
  }
  return text;
}

FailureKind classify_openssl_failure(const SSL* ssl, int reason) {
  if (reason == SSL_R_NO_SUITABLE_KEY_SHARE || reason == SSL_R_NO_SHARED_GROUPS) return FailureKind::no_shared_group;
  if (reason == SSL_R_CERTIFICATE_VERIFY_FAILED) {
    const long result = SSL_get_verify_result(ssl);
    const bool is_name = result == X509_V_ERR_HOSTNAME_MISMATCH || result == X509_V_ERR_IP_ADDRESS_MISMATCH;
    return is_name ? FailureKind::peer_name_mismatch : FailureKind::peer_certificate_untrusted;
  }
  const int alert = reason - SSL_AD_REASON_OFFSET;
  if ((alert >= SSL_AD_BAD_CERTIFICATE && alert <= SSL_AD_CERTIFICATE_UNKNOWN) || alert == SSL_AD_UNKNOWN_CA ||
      alert == SSL_AD_CERTIFICATE_REQUIRED) {
    return FailureKind::own_certificate_rejected;
  }
  return alert >= 0 && alert <= UINT8_MAX ? FailureKind::other_alert : FailureKind::other;
}

}  // namespace

State::State(const Library& owner, SSL_CTX* context)
    : library{owner}, ssl{take_ownership(SSL_new(context), "start a TLS connection")} {
  BIO* bio = take_ownership(BIO_new(get_bio_method()), "start a TLS connection").release();
  BIO_set_data(bio, this);
  BIO_set_init(bio, 1);
  SSL_set_bio(ssl.get(), bio, bio);
  require_success(SSL_set_ex_data(ssl.get(), get_state_index(), this) == 1, "start a TLS connection");
  sent.reserve(usual_messages);
}

State& State::from_connection(const SSL* connection) {
  return *static_cast<State*>(SSL_get_ex_data(connection, get_state_index()));
}

bool State::check_result(int result) {
  if (result > 0) return true;
  const int error = SSL_get_error(ssl.get(), result);
  if (error == SSL_ERROR_ZERO_RETURN) {
    peer_closed = true;
  } else if (error != SSL_ERROR_WANT_READ && failure.empty()) {
    // A record that fails authentication queues a second, generic error after the specific one.
    const int first_code = ERR_GET_REASON(ERR_peek_error());
    failure_code =
        first_code == SSL_R_DECRYPTION_FAILED_OR_BAD_RECORD_MAC ? first_code : ERR_GET_REASON(ERR_peek_last_error());
    failure_kind = classify_openssl_failure(ssl.get(), failure_code);
    failure = explain_failure(ssl.get());
  }
  return false;
}

bool State::continue_handshake(Milestone milestone) {
  if (!handshake_done && check_result(SSL_do_handshake(ssl.get()))) {
    handshake_done = true;
    observer->on_milestone(milestone);
  }
  return handshake_done;
}

ByteView State::read_application_data(ByteSpan buffer) {
  // The buffer holds a whole record and OpenSSL reads no further than one, so without input nothing is left.
  if (input.empty()) return {};
  std::size_t count = 0;
  check_result(SSL_read_ex(ssl.get(), buffer.data(), buffer.size(), &count));
  return buffer.first(count);
}

bool State::write_application_data(ByteView bytes) {
  std::size_t count = 0;
  const auto send = handshake_done ? SSL_write_ex : SSL_write_early_data;
  if (!check_result(send(ssl.get(), bytes.data(), bytes.size(), &count))) return false;
  record_sent_message(MessageKind::application_data);
  return true;
}

void State::record_sent_message(MessageKind kind) {
  if (kind == MessageKind::application_data && !sent.empty() && sent.back().kind == kind) sent.pop_back();
  sent.push_back({.kind = kind, .end = record_bytes});
}

Negotiated State::get_negotiated() const {
  const protocol::MessageFields hello = server_hello.value_or(protocol::MessageFields{});
  return {.group = hello.chosen_group ? library.get_name(*hello.chosen_group) : "",
          .resumed = hello.pre_shared_key,
          .hello_retry = retry_request.has_value(),
          .early_data = SSL_get_early_data_status(ssl.get()) == SSL_EARLY_DATA_ACCEPTED};
}

Owned<SSL_CTX> create_context(const Library& library, Side side, bool slh_dsa) {
  const SSL_METHOD* method = side == Side::client ? TLS_client_method() : TLS_server_method();
  auto context =
      take_ownership(SSL_CTX_new_ex(library.get_context(), slh_dsa ? with_slh_dsa : nullptr, method), "set up TLS");
  // Whether OpenSSL can compress certificates depends on how it was built.
  SSL_CTX_set_options(context.get(), SSL_OP_NO_TX_CERTIFICATE_COMPRESSION);
  SSL_CTX_set_mode(context.get(), SSL_MODE_RELEASE_BUFFERS | SSL_MODE_NO_AUTO_CHAIN);
  SSL_CTX_set_session_cache_mode(context.get(), SSL_SESS_CACHE_OFF);
  SSL_CTX_set_max_cert_list(context.get(), largest_chain_bytes);
  SSL_CTX_set_msg_callback(context.get(), on_message);
  return context;
}

}  // namespace pqshake::tls
