#include "capture/record_cipher.h"

#include "capture/connection.h"

namespace pqshake::capture {

std::optional<RecordCipher> RecordCipher::create_cipher(std::uint16_t suite_id, ByteView secret) {
  const CipherSuite* suite = find_cipher_suite(suite_id);
  if (suite == nullptr || secret.size() < suite->hash_bytes) return std::nullopt;
  secret = secret.first(suite->hash_bytes);  // Some programs pad the secrets that they log.
  RecordCipher cipher{*suite};
  const bool is_derived =
      suite->expand_labels(secret, {{"key", ByteSpan{cipher.key_}.first(suite->key_bytes)}, {"iv", cipher.iv_}});
  return is_derived ? std::optional{cipher} : std::nullopt;
}

std::optional<ByteBuffer> RecordCipher::decrypt_record(ByteView record) {
  const std::size_t overhead = record_header_bytes + suite_->tag_bytes;
  if (record.size() <= overhead) return std::nullopt;
  ByteBuffer plain(record.size() - overhead);
  if (!suite_->decrypt_payload(key_, iv_, sequence_, record.first(record_header_bytes),
                               record.subspan(record_header_bytes), plain))
    return std::nullopt;
  ++sequence_;
  return plain;
}

RecordSizes get_record_sizes(std::uint16_t suite_id) {
  const CipherSuite* known = find_cipher_suite(suite_id);
  const CipherSuite& suite = known ? *known : tls13_suites.front();
  const std::size_t overhead = record_header_bytes + sizeof(ContentType) + suite.tag_bytes;
  return {.finished = overhead + message_header_bytes + suite.hash_bytes,
          .alert = overhead + 2,
          .is_suite_known = known != nullptr};
}

bool RecordSizes::is_finished_size(std::size_t record_bytes) const {
  constexpr std::size_t sha384_surplus_bytes = 48 - 32;
  return record_bytes == finished || record_bytes == finished + java_padding_bytes ||
         (!is_suite_known && record_bytes == finished + sha384_surplus_bytes + java_padding_bytes);
}

}  // namespace pqshake::capture
