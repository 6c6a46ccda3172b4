#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <memory>
#include <optional>
#include <string>

#include "base/bytes.h"
#include "capture/decompressor.h"

namespace pqshake::capture {

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, CloseFile>;

/// Why input ends early.
struct ReadFailure {
  enum class Kind : std::uint8_t { truncated, corrupt, limit_exceeded };

  Kind kind;
  std::string reason;
};

/// Decompression stops once its output exceeds both `minimum_bytes` and `max_ratio` times its input.
struct DecompressionLimit {
  std::uint64_t minimum_bytes = std::uint64_t{1} << 30U;
  std::uint64_t max_ratio = 500;
};

/// Buffered sequential input from a file or pipe, decompressed if it starts with a known magic number.
/// It blocks only for the bytes that the caller requests, so a live capture is not delayed.
class InputStream {
 public:
  /// Nothing may have been read from `file`, since its descriptor is read directly.
  explicit InputStream(File file, DecompressionLimit limit = {});

  /// Returns the next `count` bytes, or fewer at the end of input. They are valid until the next call of `peek_bytes`.
  [[nodiscard]] ByteView peek_bytes(std::size_t count) {
    if (buffer_.get_data().size() < count) fill_buffer(count);
    return buffer_.get_data().first(std::min(count, buffer_.get_data().size()));
  }

  /// `count` must not exceed the size of the last result of `peek_bytes`.
  void consume_bytes(std::size_t count) { buffer_.begin += count; }

  /// Set if reading or decompression failed. The bytes before the failure remain readable.
  [[nodiscard]] const std::optional<ReadFailure>& get_failure() const { return failure_; }

 private:
  struct Buffer {
    ByteBuffer storage;
    std::size_t begin = 0;
    std::size_t end = 0;

    [[nodiscard]] ByteView get_data() const { return ByteView{storage}.subspan(begin, end - begin); }
    /// Moves the data to the front, grows the storage if necessary, and returns the space after the data.
    [[nodiscard]] ByteSpan reserve_space();
  };

  void fill_buffer(std::size_t count);
  /// Each appends to a buffer, and returns false at the end of input.
  bool read_chunk(Buffer& destination);
  bool decompress_chunk();

  File file_;
  DecompressionLimit limit_;
  std::unique_ptr<Decompressor> decompressor_;
  Buffer compressed_;
  Buffer buffer_;
  std::uint64_t compressed_bytes_ = 0;
  std::uint64_t decompressed_bytes_ = 0;
  bool is_at_frame_end_ = false;
  bool is_at_file_end_ = false;
  std::optional<ReadFailure> failure_;
};

}  // namespace pqshake::capture
