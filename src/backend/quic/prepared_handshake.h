#pragma once

#include <cstddef>

#include "model/cell.h"
#include "tls/pairing.h"

namespace pqshake::quic {

/// How many bytes more a ClientHello has in QUIC than in TCP, before padding. It may be negative. The arguments are
/// two unused client sessions with the same settings.
[[nodiscard]] std::ptrdiff_t measure_extra_hello_bytes(tls::Session first, tls::Session second);

/// The TLS contexts for one kind of handshake over QUIC. Any number of threads may use one at once.
class PreparedHandshake {
 public:
  /// Throws `InputError` if the handshake cannot work.
  explicit PreparedHandshake(const HandshakeSpec& spec);

  [[nodiscard]] tls::Session create_client_session(tls::KeyLogging key_log) const;
  [[nodiscard]] const tls::Pairing& get_pairing() const { return pairing_; }

 private:
  tls::Pairing pairing_;
  std::ptrdiff_t extra_hello_bytes_;
};

/// Kept for the life of the process: checking, estimating and running a plan all need it.
[[nodiscard]] const PreparedHandshake& get_prepared_handshake(const HandshakeSpec& spec);

/// False if the session has sent an ECDSA signature of another size than one byte below the maximum. DER makes the
/// size vary, and that one is the most frequent for P-256 and P-384.
[[nodiscard]] bool has_typical_signature_size(const tls::Session& session);

}  // namespace pqshake::quic
