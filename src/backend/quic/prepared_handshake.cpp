#include "backend/quic/prepared_handshake.h"

#include <openssl/evp.h>
#include <openssl/ssl.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <tuple>

#include "backend/quic/endpoint.h"
#include "base/error.h"
#include "tls/in_memory.h"
#include "tls/session_state.h"

namespace pqshake::quic {
namespace {

/// QUIC requires ALPN. The default is the name of HTTP/0.9 over QUIC, which is what the endpoints speak.
HandshakeSpec add_default_alpn(HandshakeSpec spec) {
  if (spec.alpn.empty()) spec.alpn = {"hq-interop"};
  return spec;
}

}  // namespace

std::ptrdiff_t measure_extra_hello_bytes(tls::Session first, tls::Session second) {
  // A hello that seems this much larger gets no padding.
  first.get_state().extra_hello_bytes = second.get_state().extra_hello_bytes = 1 << 20;
  tls::Recorder records;
  first.process_input({}, records);
  // The record header has 5 bytes, and the message header 4, of which the last 3 are its length.
  ByteReader header{ByteView{records.bytes}.subspan(std::min<std::size_t>(5, records.bytes.size()))};
  const std::ptrdiff_t tcp_bytes = 4 + (header.read_u32("handshake.header").value_or(0) & 0xff'ffffU);

  const bool uses_early_data =
      std::ranges::contains(first.get_sent_messages(), MessageKind::application_data, &TracedMessage::kind);
  Endpoint client{std::move(second), {.uses_early_data = uses_early_data}, {}};
  std::ignore = client.write_burst({});
  const auto& messages = client.get_session().get_sent_messages();
  if (messages.empty()) throw InputError{"this ClientHello cannot be sent over QUIC: " + client.get_failure()};
  return messages.front().end - tcp_bytes;
}

PreparedHandshake::PreparedHandshake(const HandshakeSpec& spec)
    : pairing_{add_default_alpn(spec)},
      extra_hello_bytes_{
          measure_extra_hello_bytes(pairing_.create_client_session(), pairing_.create_client_session())} {}

tls::Session PreparedHandshake::create_client_session(tls::KeyLogging key_log) const {
  tls::Session session = pairing_.create_client_session(key_log);
  session.get_state().extra_hello_bytes = extra_hello_bytes_;
  return session;
}

const PreparedHandshake& get_prepared_handshake(const HandshakeSpec& spec) {
  static std::mutex mutex;
  static auto& cache = *new std::map<HandshakeSpec, PreparedHandshake>;  // Never destroyed: OpenSSL may have shut down.
  const std::scoped_lock lock{mutex};
  return cache.try_emplace(spec, spec).first->second;
}

bool has_typical_signature_size(const tls::Session& session) {
  const auto& messages = session.get_sent_messages();
  const auto verify = std::ranges::find(messages, MessageKind::certificate_verify, &TracedMessage::kind);
  if (verify == messages.end()) return true;
  const EVP_PKEY* key = SSL_get_privatekey(session.get_state().ssl.get());
  // RFC 8446, section 4.4.3: the message header, the scheme and the signature's length.
  constexpr int overhead_bytes = 4 + 2 + 2;
  return !key || EVP_PKEY_get_base_id(key) != EVP_PKEY_EC ||
         static_cast<int>(verify->end - verify[-1].end) == overhead_bytes + EVP_PKEY_get_size(key) - 1;
}

}  // namespace pqshake::quic
