#include "tls/timestamps.h"

#include <openssl/objects.h>

#include <algorithm>
#include <chrono>
#include <format>

#include "base/error.h"
#include "tls/der.h"

namespace pqshake::tls {
namespace {

constexpr const char* timestamp_extension_name = "ct_precert_scts";
constexpr std::size_t log_id_bytes = 32;
constexpr std::size_t log_key_index = 1000;  // Beyond those of any chain.

// SignatureAndHashAlgorithm has no code for the newer algorithms, so they get "intrinsic" (RFC 8422) and "anonymous".
constexpr std::uint16_t rsa_sha256_code = 0x0401;
constexpr std::uint16_t ecdsa_sha256_code = 0x0403;
constexpr std::uint16_t other_algorithm_code = 0x0800;

ByteBuffer add_u16_prefix(ByteView bytes) {
  return der::concatenate_bytes({der::encode_number(bytes.size(), 2), bytes});
}

std::optional<TimestampTemplate> parse_timestamp(const Library& library, ByteView encoding) {
  ByteReader reader{encoding};
  if (!reader.read_bytes(1 + log_id_bytes + 8, "sct") || !reader.read_u16_prefixed("sct.extensions"))
    return std::nullopt;
  const ByteView header = encoding.first(encoding.size() - reader.get_remaining().size());
  const auto code = reader.read_u16("sct.algorithm");
  const auto signature = reader.read_u16_prefixed("sct.signature");
  if (!code || !signature || signature->empty() || !reader.is_empty()) return std::nullopt;
  const int nid = *code == rsa_sha256_code     ? NID_sha256WithRSAEncryption
                  : *code == ecdsa_sha256_code ? NID_ecdsa_with_SHA256
                                               : NID_undef;
  const KeyType synthetic{
      .algorithm = std::string{synthetic_signature_algorithm}, .key_bytes = 32, .signature_bytes = signature->size()};
  return TimestampTemplate{{header.begin(), header.end()},
                           infer_key_type(library, nid, signature->size()).value_or(synthetic),
                           signature->size()};
}

}  // namespace

bool is_timestamp_extension(const ByteBuffer& extension) {
  const std::vector<der::Element> fields = der::parse_children(extension);
  return fields.size() >= 2 &&
         std::ranges::equal(fields.front().encoding, der::encode_object_identifier(timestamp_extension_name));
}

std::vector<TimestampTemplate> parse_timestamps(const Library& library, std::span<const ByteBuffer> extensions) {
  const auto extension = std::ranges::find_if(extensions, is_timestamp_extension);
  if (extension == extensions.end()) return {};
  const std::vector<der::Element> value = der::parse_elements(der::parse_children(*extension).back().content);
  if (value.size() != 1) return {};
  const auto list = ByteReader{value.front().content}.read_u16_prefixed("sct_list");
  std::vector<TimestampTemplate> timestamps;
  for (ByteReader reader{list.value_or(ByteView{})}; !reader.is_empty();) {
    auto timestamp = parse_timestamp(library, reader.read_u16_prefixed("sct").value_or(ByteView{}));
    if (!timestamp) return {};
    timestamps.push_back(std::move(*timestamp));
  }
  return timestamps;
}

std::vector<TimestampTemplate> make_timestamps(std::size_t count, const KeyType& log_key_type) {
  const auto now = std::chrono::system_clock::now().time_since_epoch() / std::chrono::milliseconds{1};
  std::vector<TimestampTemplate> timestamps;
  timestamps.reserve(count);
  for (std::size_t index = 0; index < count; ++index) {
    timestamps.push_back({der::concatenate_bytes({der::encode_number(0, 1), generate_random_bytes(log_id_bytes),
                                                  der::encode_number(now + index, 8), add_u16_prefix({})}),
                          log_key_type});
  }
  return timestamps;
}

ByteBuffer sign_timestamps(const Library& library, std::span<const TimestampTemplate> timestamps,
                           ByteView precertificate, std::vector<SignedMessage>& signatures) {
  constexpr std::size_t max_list_bytes = 0xffff;
  ByteBuffer list;
  for (const auto& [header, key_type, signature_bytes] : timestamps) {
    signatures.push_back(sign_message(library, get_key_pair(library, key_type, log_key_index),
                                      der::concatenate_bytes({header, precertificate}), {}, signature_bytes));
    const std::uint16_t code = key_type.algorithm == "RSA"  ? rsa_sha256_code
                               : key_type.algorithm == "EC" ? ecdsa_sha256_code
                                                            : other_algorithm_code;
    const ByteBuffer& signature = signatures.back().signature;
    list.append_range(
        add_u16_prefix(der::concatenate_bytes({header, der::encode_number(code, 2), add_u16_prefix(signature)})));
    if (list.size() <= max_list_bytes) continue;
    throw InputError{
        std::format("{} SCTs with signatures of {} bytes exceed the limit of {} bytes for a certificate's list of "
                    "SCTs: lower scts, or choose a smaller algorithm",
                    timestamps.size(), signature.size(), max_list_bytes)};
  }
  return encode_extension(timestamp_extension_name, der::encode_element(der::octet_string_tag, {add_u16_prefix(list)}));
}

}  // namespace pqshake::tls
