#pragma once

#include <cstdint>
#include <optional>

#include "base/bytes.h"
#include "capture/cipher_suite.h"

namespace pqshake::capture {

/// Decrypts one direction's TLS 1.3 records under one traffic secret (RFC 8446, sections 5.2 and 7.3).
class RecordCipher {
 public:
  /// Nothing if the suite is unknown or the secret does not belong to it.
  [[nodiscard]] static std::optional<RecordCipher> create_cipher(std::uint16_t suite, ByteView secret);

  /// Takes a whole record. Gives its content, type and padding, or nothing if this key did not protect it.
  [[nodiscard]] std::optional<ByteBuffer> decrypt_record(ByteView record);

 private:
  explicit RecordCipher(const CipherSuite& suite) : suite_{&suite} {}

  const CipherSuite* suite_;
  CipherSuite::Key key_{};
  CipherSuite::Nonce iv_{};
  std::uint64_t sequence_ = 0;
};

/// Java pads every TLS 1.3 record by this much.
inline constexpr std::size_t java_padding_bytes = 16;

/// The lengths of two records that can be told without keys, if each stands alone and is not padded.
struct RecordSizes {
  std::size_t finished = 0;
  std::size_t alert = 0;
  bool is_suite_known = false;

  /// These also accept Java's padding.
  [[nodiscard]] bool is_finished_size(std::size_t record_bytes) const;
  [[nodiscard]] bool is_alert_size(std::size_t record_bytes) const {
    return record_bytes == alert || record_bytes == alert + java_padding_bytes;
  }
};
[[nodiscard]] RecordSizes get_record_sizes(std::uint16_t suite);

}  // namespace pqshake::capture
