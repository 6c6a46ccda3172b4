#pragma once

#include <cstdint>
#include <expected>
#include <memory>
#include <optional>

#include "base/bytes.h"
#include "base/units.h"
#include "capture/input_stream.h"
#include "capture/key_log.h"
#include "capture/layer.h"

namespace pqshake::capture {

/// One packet record of a capture file.
struct CapturedFrame {
  LinkType link_type{};
  Duration time{};  // Within the years 1970 to 2106, so that no difference of two times overflows.
  ByteView bytes;
  std::size_t original_bytes = 0;  // The size before the snap length was applied.
};

/// Parses the records of one capture file format.
class PacketReader {
 public:
  /// Empty at the end of the file.
  using Result = std::expected<std::optional<CapturedFrame>, ReadFailure>;

  virtual ~PacketReader() = default;

  /// The frame's bytes are valid until the next call.
  [[nodiscard]] virtual Result read_frame() = 0;
};

/// Each returns null, and consumes nothing, unless `input` starts with the file header of its format.
[[nodiscard]] std::unique_ptr<PacketReader> create_pcap_reader(InputStream& input);
/// The secrets in the file are added to `keys` as they are read.
[[nodiscard]] std::unique_ptr<PacketReader> create_pcapng_reader(InputStream& input, KeyLog& keys);

}  // namespace pqshake::capture
