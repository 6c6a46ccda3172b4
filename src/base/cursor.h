#pragma once

#include <algorithm>
#include <cstdint>
#include <string>

#include "base/bytes.h"
#include "base/range.h"

namespace pqshake {

/// Walks a message by its declared lengths, of which a capture may hold only the start.
/// The first fault sticks, for this cursor and all that share its `Fault`: later reads give zero and nothing.
class MessageCursor {
 public:
  enum class Fault : std::uint8_t { none, not_captured, malformed };

  MessageCursor(ByteView captured, Range left, Fault& fault) : captured_{captured}, left_{left}, fault_{&fault} {}

  /// The next `count` bytes, captured or not.
  MessageCursor read_bytes(std::size_t count) {
    if (count > left_.get_size()) set_fault(Fault::malformed);
    const std::size_t begin = left_.begin;
    if (is_valid()) left_.begin += count;
    return MessageCursor{captured_, {begin, left_.begin}, *fault_};
  }

  std::uint32_t read_number(std::size_t width) {
    const ByteView digits = read_bytes(width).get_captured();
    if (digits.size() < width) set_fault(Fault::not_captured);
    std::uint32_t value = 0;
    for (const std::uint8_t digit : digits) value = value << 8U | digit;
    return is_valid() ? value : 0;
  }

  std::uint16_t read_u16() { return static_cast<std::uint16_t>(read_number(2)); }
  MessageCursor read_prefixed(std::size_t width) { return read_bytes(read_number(width)); }

  /// The same bytes, with faults of their own.
  [[nodiscard]] MessageCursor with_fault(Fault& fault) const { return MessageCursor{captured_, left_, fault}; }

  /// What the capture holds of the bytes that are left.
  [[nodiscard]] ByteView get_captured() const {
    const std::size_t begin = std::min(left_.begin, captured_.size());
    return captured_.subspan(begin, std::min(left_.end, captured_.size()) - begin);
  }
  [[nodiscard]] std::string get_text() const {
    const ByteView letters = get_captured();
    return {letters.begin(), letters.end()};
  }

  [[nodiscard]] Range get_remaining() const { return left_; }
  [[nodiscard]] bool is_valid() const { return *fault_ == Fault::none; }
  [[nodiscard]] bool has_remaining() const { return is_valid() && left_.get_size() > 0; }

 private:
  void set_fault(Fault fault) {
    if (is_valid()) *fault_ = fault;
  }

  ByteView captured_;
  Range left_;
  Fault* fault_;
};

}  // namespace pqshake
