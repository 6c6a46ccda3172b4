#pragma once

#include <cstdint>
#include <initializer_list>
#include <vector>

#include "base/bytes.h"
#include "tls/openssl.h"

// DER (X.690), for certificates whose algorithms OpenSSL cannot encode and whose other fields must keep their bytes.

namespace pqshake::tls::der {

inline constexpr std::uint8_t integer_tag = 0x02;
inline constexpr std::uint8_t bit_string_tag = 0x03;
inline constexpr std::uint8_t octet_string_tag = 0x04;
inline constexpr std::uint8_t null_tag = 0x05;
inline constexpr std::uint8_t enumerated_tag = 0x0a;
inline constexpr std::uint8_t utf8_string_tag = 0x0c;
inline constexpr std::uint8_t generalized_time_tag = 0x18;
inline constexpr std::uint8_t sequence_tag = 0x30;
inline constexpr std::uint8_t set_tag = 0x31;
inline constexpr std::uint8_t implicit_tag = 0x80;  // Plus the field's number.
inline constexpr std::uint8_t explicit_tag = 0xa0;  // Likewise.

/// Borrows the input.
struct Element {
  std::uint8_t tag;
  ByteView content;
  ByteView encoding;  // With the tag and the length.

  [[nodiscard]] ByteBuffer copy_encoding() const { return {encoding.begin(), encoding.end()}; }
};

/// The elements that follow each other in `input`. Empty if it is malformed.
[[nodiscard]] std::vector<Element> parse_elements(ByteView input);
/// The elements inside the one element of `encoding`. Empty if it is malformed.
[[nodiscard]] std::vector<Element> parse_children(ByteView encoding);

[[nodiscard]] ByteBuffer concatenate_bytes(std::initializer_list<ByteView> parts);
/// Big-endian, in `width` bytes.
[[nodiscard]] ByteBuffer encode_number(std::uint64_t value, std::size_t width);

[[nodiscard]] ByteBuffer encode_element(std::uint8_t tag, std::initializer_list<ByteView> parts);
[[nodiscard]] ByteBuffer encode_sequence(std::initializer_list<ByteView> parts);
[[nodiscard]] ByteBuffer encode_bit_string(ByteView bytes);
/// From one of OpenSSL's names, or from dotted numbers.
[[nodiscard]] ByteBuffer encode_object_identifier(const char* name);

/// Calls one of OpenSSL's `i2d` functions.
template <class T>
[[nodiscard]] ByteBuffer encode_with(int (*encode)(const T*, unsigned char**), const std::type_identity_t<T>* object) {
  const int size = object ? encode(object, nullptr) : 0;
  require_success(size > 0, "encode a part of a certificate");
  ByteBuffer encoding(static_cast<std::size_t>(size));
  std::uint8_t* cursor = encoding.data();
  encode(object, &cursor);
  return encoding;
}

}  // namespace pqshake::tls::der
