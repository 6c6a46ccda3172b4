#include "backend/remote/quic_query.h"

#include <array>
#include <cstdint>
#include <tuple>
#include <utility>

#include "base/error.h"
#include "model/tls_constants.h"
#include "protocol/tls_message.h"
#include "tls/client.h"

namespace pqshake::remote {
namespace {

void append_u16(ByteBuffer& output, std::size_t value) {
  output.push_back(static_cast<std::uint8_t>(value >> 8U));
  output.push_back(static_cast<std::uint8_t>(value));
}

void append_u16_prefixed(ByteBuffer& output, ByteView bytes) {
  append_u16(output, bytes.size());
  output.append_range(bytes);
}

/// RFC 9001, sections 8.2 and 8.4: QUIC has no records and no session ID, and adds its transport parameters.
ByteBuffer convert_hello_to_quic(ByteView record, ByteView transport_parameters) {
  constexpr std::size_t transport_parameters_extension = 57;
  ByteReader hello{record.subspan(record_header_bytes + protocol::message_header_bytes)};
  ByteBuffer body{std::from_range, hello.read_bytes(2 + sizeof(protocol::HelloRandom), "version and random").value()};
  std::ignore = hello.read_u8_prefixed("legacy_session_id");
  body.push_back(0);
  append_u16_prefixed(body, hello.read_u16_prefixed("cipher_suites").value());
  body.append_range(hello.read_bytes(2, "legacy_compression_methods").value());
  ByteBuffer extensions{std::from_range, hello.read_u16_prefixed("extensions").value()};
  append_u16(extensions, transport_parameters_extension);
  append_u16_prefixed(extensions, transport_parameters);
  append_u16_prefixed(body, extensions);

  ByteBuffer message{std::to_underlying(protocol::MessageType::client_hello), 0};
  append_u16_prefixed(message, body);
  return message;
}

}  // namespace

tls::Session create_unused_session() {
  // Never destroyed: OpenSSL's clean-up at exit may run first.
  static const auto& client = *new tls::Client{{.shares = {"x25519"}}, {.verification = tls::Verification::skipped}};
  return client.create_session();
}

void submit_query(quic::Endpoint& endpoint, const RawQuery& query) {
  std::array<std::uint8_t, 256> parameters{};
  const ngtcp2_ssize size =
      ngtcp2_conn_encode_local_transport_params(endpoint.get_connection(), parameters.data(), parameters.size());
  if (size < 0) throw Error{"cannot encode QUIC's transport parameters"};
  const ByteBuffer hello = convert_hello_to_quic(query.record, ByteView{parameters}.first(size));
  if (ngtcp2_conn_submit_crypto_data(endpoint.get_connection(), NGTCP2_ENCRYPTION_LEVEL_INITIAL, hello.data(),
                                     hello.size()) != 0) {
    throw Error{"cannot queue a ClientHello in ngtcp2"};
  }
}

bool has_complete_message(ByteView bytes) {
  ByteReader reader{bytes};
  return reader.read_u8("type") && reader.read_u24_prefixed("message");
}

}  // namespace pqshake::remote
