#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "base/bytes.h"

// Bounds-checked access to header fields at fixed offsets. A field that ends past the input reads as 0, so that a
// parser checks the length once, where it locates the payload.
namespace pqshake::capture {

template <class Integer>
[[nodiscard]] Integer read_integer(ByteView bytes, std::size_t offset, std::endian order) {
  Integer value = 0;
  if (offset + sizeof value <= bytes.size()) std::memcpy(&value, bytes.data() + offset, sizeof value);
  return order == std::endian::native ? value : std::byteswap(value);
}

[[nodiscard]] inline unsigned read_u8(ByteView bytes, std::size_t offset) {
  return offset < bytes.size() ? bytes[offset] : 0;
}

[[nodiscard]] inline std::uint16_t read_u16(ByteView bytes, std::size_t offset, std::endian order = std::endian::big) {
  return read_integer<std::uint16_t>(bytes, offset, order);
}

[[nodiscard]] inline std::uint32_t read_u32(ByteView bytes, std::size_t offset, std::endian order = std::endian::big) {
  return read_integer<std::uint32_t>(bytes, offset, order);
}

/// The part of `[offset, offset + count)` that lies within `bytes`.
[[nodiscard]] inline ByteView slice_bytes(ByteView bytes, std::size_t offset, std::size_t count = SIZE_MAX) {
  bytes = bytes.subspan(std::min(offset, bytes.size()));
  return bytes.first(std::min(count, bytes.size()));
}

[[nodiscard]] constexpr std::size_t align_to_4(std::size_t size) { return (size + 3) / 4 * 4; }

}  // namespace pqshake::capture
