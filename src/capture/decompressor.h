#pragma once

#include <cstddef>
#include <memory>
#include <string_view>

#include "base/bytes.h"

namespace pqshake::capture {

/// A streaming decoder of one compression format. It accepts concatenated frames (gzip members).
class Decompressor {
 public:
  struct ChunkResult {
    std::size_t consumed_bytes = 0;
    std::size_t produced_bytes = 0;
    bool is_at_frame_end = false;
    std::string_view error;  // The library's message, or empty.
  };

  virtual ~Decompressor() = default;

  /// `input` may be empty, to drain output that the decoder has buffered.
  [[nodiscard]] virtual ChunkResult decompress_chunk(ByteView input, ByteSpan output) = 0;
  [[nodiscard]] virtual std::string_view get_format_name() const = 0;
};

inline constexpr std::size_t compression_magic_bytes = 4;

/// Selects gzip, zstd or LZ4 by the magic number at the start of `prefix`. Returns null for any other data.
[[nodiscard]] std::unique_ptr<Decompressor> create_decompressor(ByteView prefix);

}  // namespace pqshake::capture
