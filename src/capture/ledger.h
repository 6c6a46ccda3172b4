#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "capture/connection.h"

namespace pqshake::capture {

struct ByteBreakdownEntry {
  std::string_view key;
  std::string_view label;
  std::int64_t bytes;
};

/// What each layer adds to a flight.
struct ByteBreakdown {
  std::array<ByteBreakdownEntry, 8> payload;  // They add up to its TCP or UDP payload.
  std::array<ByteBreakdownEntry, 3> packets;  // With the payload, these add up to its IP bytes.
};

[[nodiscard]] ByteBreakdown compute_byte_breakdown(const Flight& flight);

}  // namespace pqshake::capture
