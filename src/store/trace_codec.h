#pragma once

#include <optional>

#include "base/bytes.h"
#include "model/trace.h"

namespace pqshake::store {

[[nodiscard]] constexpr std::int64_t to_microseconds(Duration time) {
  return std::chrono::round<std::chrono::microseconds>(time).count();
}

/// Stored with each trace. A new field, or a new value of an enumeration, needs a new version.
inline constexpr int trace_version = 2;

/// About 13 bytes a packet. Times are rounded to the microsecond.
[[nodiscard]] ByteBuffer encode_trace(const Trace& trace);

/// Empty if the bytes are not a complete trace of that version.
[[nodiscard]] std::optional<Trace> decode_trace(ByteView bytes, int version = trace_version);

}  // namespace pqshake::store
