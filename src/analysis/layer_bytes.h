#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "capture/connection.h"

namespace pqshake::analysis {

struct MessageBytes {
  std::string name;
  std::int64_t bytes = 0;
  std::int64_t key_share_bytes = 0;
  bool operator==(const MessageBytes&) const = default;
};

/// The sizes of one flight, as an anatomy survey stores them.
struct FlightBytes {
  capture::FlightKind kind{};
  Side from{};
  std::int64_t segment_count = 0;
  std::int64_t payload_bytes = 0;
  std::int64_t header_bytes = 0;  // IP, and TCP or UDP.
  std::vector<MessageBytes> messages;
  Transport transport = Transport::tcp;
  bool operator==(const FlightBytes&) const = default;
};

/// The IP bytes that one side sends, by layer.
struct LayerBytes {
  std::int64_t segment_count = 0;
  std::int64_t key_shares = 0;
  std::int64_t certificates = 0;  // With CertificateVerify and CertificateRequest.
  std::int64_t other_handshake = 0;
  std::int64_t records = 0;  // The overhead of TLS records or QUIC packets, and content that could not be decrypted.
  std::int64_t headers = 0;
  bool operator==(const LayerBytes&) const = default;
};

/// Sums the flights of `side` up to the client's Finished.
[[nodiscard]] LayerBytes sum_layer_bytes(std::span<const FlightBytes> flights, Side side);

}  // namespace pqshake::analysis
