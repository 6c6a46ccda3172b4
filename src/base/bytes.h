#pragma once

#include <cstddef>
#include <cstdint>
#include <expected>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

namespace pqshake {

using ByteView = std::span<const std::uint8_t>;
using ByteSpan = std::span<std::uint8_t>;
using ByteBuffer = std::vector<std::uint8_t>;

struct TruncatedField {
  std::string_view field;
  std::size_t missing;
};

template <class T>
using ParseResult = std::expected<T, TruncatedField>;

/// Reads big-endian fields. `take` is the one bounds check.
class ByteReader {
 public:
  explicit ByteReader(ByteView input) : rest_{input} {}

  [[nodiscard]] ParseResult<ByteView> read_bytes(std::size_t count, std::string_view field) {
    if (count > rest_.size()) return std::unexpected{TruncatedField{field, count - rest_.size()}};
    return std::exchange(rest_, rest_.subspan(count)).first(count);
  }

  [[nodiscard]] ParseResult<std::uint8_t> read_u8(std::string_view field) {
    return read_number<std::uint8_t>(1, field);
  }
  [[nodiscard]] ParseResult<std::uint16_t> read_u16(std::string_view field) {
    return read_number<std::uint16_t>(2, field);
  }
  [[nodiscard]] ParseResult<std::uint32_t> read_u32(std::string_view field) {
    return read_number<std::uint32_t>(4, field);
  }

  [[nodiscard]] ParseResult<ByteView> read_u8_prefixed(std::string_view field) { return read_prefixed(1, field); }
  [[nodiscard]] ParseResult<ByteView> read_u16_prefixed(std::string_view field) { return read_prefixed(2, field); }
  [[nodiscard]] ParseResult<ByteView> read_u24_prefixed(std::string_view field) { return read_prefixed(3, field); }

  [[nodiscard]] ByteView get_remaining() const { return rest_; }
  [[nodiscard]] bool is_empty() const { return rest_.empty(); }

 private:
  template <class T>
  ParseResult<T> read_number(std::size_t width, std::string_view field) {
    const auto bytes = read_bytes(width, field);
    if (!bytes) return std::unexpected{bytes.error()};
    std::uint32_t value = 0;
    for (const std::uint8_t byte : *bytes) value = value << 8U | byte;
    return static_cast<T>(value);
  }

  ParseResult<ByteView> read_prefixed(std::size_t width, std::string_view field) {
    const auto length = read_number<std::uint32_t>(width, field);
    if (!length) return std::unexpected{length.error()};
    return read_bytes(*length, field);
  }

  ByteView rest_;
};

}  // namespace pqshake
