#pragma once

#include <openssl/ssl.h>

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "protocol/tls_message.h"
#include "tls/library.h"
#include "tls/openssl.h"
#include "tls/session.h"

namespace pqshake::tls {

/// What a client's and a server's sessions have in common: OpenSSL's connection, fed from `input` and drained into
/// `observer`, and the record of what it sent.
struct Session::State {
  State(const Library& owner, SSL_CTX* context);
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  virtual ~State() = default;

  [[nodiscard]] static State& from_connection(const SSL* connection);

  /// Does all the work that `input` allows. Returning `failed` is left to `Session::step`.
  virtual Progress advance_handshake() = 0;

  /// Takes the result of a call that may wait for input, and notes a failure. False if it did not succeed.
  bool check_result(int result);
  /// Continues the handshake, and tells `milestone` when it ends. False until then.
  bool continue_handshake(Milestone milestone);
  /// The next of the peer's application data, in `buffer`. Empty if there is none yet.
  ByteView read_application_data(ByteSpan buffer);
  /// Sends one record, before the handshake's end if need be.
  bool write_application_data(ByteView bytes);
  /// Closes a message at the end of the records so far.
  void record_sent_message(MessageKind kind);
  [[nodiscard]] Negotiated get_negotiated() const;

  const Library& library;
  Owned<SSL> ssl;
  ByteView input;                // During a step.
  Observer* observer = nullptr;  // During a step.

  bool is_quic = false;                  // Then `sent` counts handshake messages without records.
  std::ptrdiff_t extra_hello_bytes = 0;  // What the transport adds to a ClientHello, so that padding allows for it.

  bool has_received_input = false;
  bool handshake_done = false;
  bool peer_closed = false;
  bool has_new_ticket = false;
  bool has_encrypted_extensions = false;
  bool has_certificate_request = false;
  std::string failure;
  FailureKind failure_kind = FailureKind::none;
  int failure_code = 0;  // OpenSSL's reason code for `failure`.
  std::optional<protocol::MessageFields> retry_request;
  std::optional<protocol::MessageFields> server_hello;
  std::uint32_t record_bytes = 0;
  std::vector<TracedMessage> sent;
  std::string key_log;
};

inline constexpr std::size_t record_payload_bytes = SSL3_RT_MAX_PLAIN_LENGTH;

/// A context with the settings that both sides share.
[[nodiscard]] Owned<SSL_CTX> create_context(const Library& library, Side side, bool slh_dsa);

}  // namespace pqshake::tls
