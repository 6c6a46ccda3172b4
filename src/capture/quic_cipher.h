#pragma once

#include <cstdint>
#include <optional>

#include "base/bytes.h"
#include "capture/cipher_suite.h"
#include "model/cell.h"

namespace pqshake::capture {

/// Removes the protection from one direction's QUIC packets at one encryption level: RFC 9001, section 5.
class QuicCipher {
 public:
  struct DecryptedPacket {
    std::uint64_t number;
    std::size_t header_bytes;  // With the packet number.
    ByteView payload;
  };

  /// Nothing if `secret` is too short for `suite`. `version` is 1 or 2, as on the wire.
  [[nodiscard]] static std::optional<QuicCipher> create_cipher(const CipherSuite& suite, std::uint32_t version,
                                                               ByteView secret);
  /// `destination_id` is that of the client's first Initial packet, or of its first one after a Retry.
  [[nodiscard]] static std::optional<QuicCipher> create_initial_cipher(std::uint32_t version, ByteView destination_id,
                                                                       Side sender);

  /// Nothing if this key did not protect `packet`. The payload is part of `buffer`.
  [[nodiscard]] std::optional<DecryptedPacket> decrypt_packet(ByteView packet, std::size_t number_offset,
                                                              std::uint64_t expected_number, ByteBuffer& buffer) const;

 private:
  explicit QuicCipher(const CipherSuite& suite) : suite_{&suite} {}

  const CipherSuite* suite_;
  CipherSuite::Key key_{};
  CipherSuite::Key header_key_{};
  CipherSuite::Nonce iv_{};
};

}  // namespace pqshake::capture
