#pragma once

#include <ngtcp2/ngtcp2.h>

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "model/trace.h"

namespace pqshake::quic {

/// While it exists, it describes each packet that ngtcp2 encrypts on this thread. The encryption callback is the one
/// place where ngtcp2 shows a packet's frames without formatting a log, and it has no argument for user data.
class PacketRecorder {
 public:
  PacketRecorder();
  PacketRecorder(const PacketRecorder&) = delete;
  PacketRecorder& operator=(const PacketRecorder&) = delete;
  ~PacketRecorder();

  [[nodiscard]] std::vector<TracedQuicPacket> take_packets() { return std::exchange(packets_, {}); }

  /// An `ngtcp2_encrypt` callback, which also works without a recorder.
  static int encrypt_packet(std::uint8_t* output, const ngtcp2_crypto_aead* aead, const ngtcp2_crypto_aead_ctx* key,
                            const std::uint8_t* plaintext, std::size_t plaintext_bytes, const std::uint8_t* nonce,
                            std::size_t nonce_bytes, const std::uint8_t* header, std::size_t header_bytes);

 private:
  std::vector<TracedQuicPacket> packets_;
};

}  // namespace pqshake::quic
