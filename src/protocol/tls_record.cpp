#include "protocol/tls_record.h"

#include <algorithm>
#include <functional>
#include <random>

#include "base/error.h"
#include "model/tls_constants.h"
#include "protocol/tls_message.h"

namespace pqshake::protocol {
namespace {

constexpr std::uint8_t alert_content_type = 21;
constexpr std::uint8_t handshake_content_type = 22;
constexpr std::uint16_t tls10 = 0x0301;

ByteBuffer concatenate_bytes(std::initializer_list<ByteView> parts) {
  ByteBuffer all;
  for (const ByteView part : parts) all.insert(all.end(), part.begin(), part.end());
  return all;
}

ByteBuffer encode_u16_list(const std::vector<std::uint16_t>& values) {
  ByteBuffer all;
  for (const std::uint16_t value : values) {
    all.push_back(static_cast<std::uint8_t>(value >> 8U));
    all.push_back(static_cast<std::uint8_t>(value));
  }
  return all;
}

ByteBuffer add_u16_length(ByteView body) {
  return concatenate_bytes({encode_u16_list({static_cast<std::uint16_t>(body.size())}), body});
}
ByteBuffer encode_extension(Extension type, ByteView body) {
  return concatenate_bytes({encode_u16_list({std::to_underlying(type)}), add_u16_length(body)});
}

ByteBuffer encode_all_signature_schemes() {
  // ECDSA, EdDSA, RSA-PSS, RSA PKCS #1 and ML-DSA; then SLH-DSA.
  std::vector<std::uint16_t> schemes{0x0403, 0x0503, 0x0603, 0x0807, 0x0808, 0x0804, 0x0805, 0x0806, 0x0809,
                                     0x080a, 0x080b, 0x0401, 0x0501, 0x0601, 0x0904, 0x0905, 0x0906};
  for (std::uint16_t scheme = 0x0911; scheme <= 0x091c; ++scheme) schemes.push_back(scheme);
  return encode_u16_list(schemes);
}

}  // namespace

ByteBuffer encode_alpn_list(const std::vector<std::string>& protocols) {
  ByteBuffer list;
  for (const std::string& name : protocols) {
    if (name.empty() || name.size() > 255) throw InputError{"each name in alpn must have from 1 to 255 bytes"};
    list.push_back(static_cast<std::uint8_t>(name.size()));
    list.insert(list.end(), name.begin(), name.end());
  }
  return list;
}

ByteBuffer build_hello_without_shares(std::string_view server_name, std::span<const GroupId> groups,
                                      const std::vector<std::string>& alpn) {
  std::vector<std::uint16_t> codes(groups.size());
  std::ranges::transform(groups, codes.begin(), [](GroupId id) { return std::to_underlying(id); });
  const ByteBuffer host_name =
      concatenate_bytes({ByteBuffer{0}, add_u16_length(ByteBuffer{server_name.begin(), server_name.end()})});
  const ByteBuffer extensions = concatenate_bytes({
      server_name.empty() ? ByteBuffer{} : encode_extension(Extension::server_name, add_u16_length(host_name)),
      alpn.empty() ? ByteBuffer{} : encode_extension(Extension::alpn, add_u16_length(encode_alpn_list(alpn))),
      encode_extension(Extension::supported_groups, add_u16_length(encode_u16_list(codes))),
      encode_extension(Extension::signature_algorithms, add_u16_length(encode_all_signature_schemes())),
      encode_extension(Extension::supported_versions, ByteBuffer{2, 3, 4}),
      encode_extension(Extension::psk_key_exchange_modes, ByteBuffer{1, 1}),
      encode_extension(Extension::key_share, add_u16_length({})),
  });

  ByteBuffer random(32);
  std::random_device source;
  std::ranges::generate(random, std::ref(source));
  const ByteBuffer session_id = concatenate_bytes({ByteBuffer{32}, random});
  const ByteBuffer cipher_suites = add_u16_length(encode_u16_list({0x1301, 0x1302, 0x1303}));
  const ByteBuffer no_compression{1, 0};
  const ByteBuffer body = concatenate_bytes(
      {encode_u16_list({tls12}), random, session_id, cipher_suites, no_compression, add_u16_length(extensions)});
  const ByteBuffer message =
      concatenate_bytes({ByteBuffer{std::to_underlying(MessageType::client_hello), 0}, add_u16_length(body)});
  return concatenate_bytes({ByteBuffer{handshake_content_type}, encode_u16_list({tls10}), add_u16_length(message)});
}

ByteBuffer fragment_record(ByteView record, std::size_t first_size) {
  if (record.size() <= record_header_bytes + first_size) return concatenate_bytes({record});
  const ByteView type_and_version = record.first(3);
  const ByteView payload = record.subspan(record_header_bytes);
  return concatenate_bytes({type_and_version, add_u16_length(payload.first(first_size)), type_and_version,
                            add_u16_length(payload.subspan(first_size))});
}

bool contains_whole_message(ByteView stream_prefix) {
  ByteReader reader{stream_prefix};
  if (!reader.read_bytes(3, "record.header")) return false;
  const auto record = reader.read_u16_prefixed("record.fragment");
  if (!record) return false;
  ByteReader message{*record};
  return message.read_u8("handshake.type") && message.read_u24_prefixed("handshake.body");
}

std::string describe_non_tls_prefix(ByteView first_bytes) {
  if (first_bytes.front() == handshake_content_type || first_bytes.front() == alert_content_type) return {};
  const auto is_text = [](std::uint8_t byte) { return byte >= ' ' && byte <= '~'; };
  const ByteView shown = first_bytes.first(std::min<std::size_t>(first_bytes.size(), 40));
  const std::string text{shown.begin(), std::ranges::find_if_not(shown, is_text)};
  return "the peer does not speak TLS" + (text.size() < 3 ? "" : ": it sent '" + text + "'");
}

}  // namespace pqshake::protocol
