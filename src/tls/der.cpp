#include "tls/der.h"

#include <openssl/objects.h>

#include <bit>
#include <optional>

namespace pqshake::tls::der {
namespace {

constexpr std::uint8_t long_form_flag = 0x80;

std::optional<std::size_t> read_length(ByteReader& reader) {
  const auto first = reader.read_u8("length");
  if (!first) return std::nullopt;
  if (*first < long_form_flag) return *first;
  const auto digits = reader.read_bytes(*first - long_form_flag, "length");
  if (!digits || digits->empty() || digits->size() > 4) return std::nullopt;
  std::size_t length = 0;
  for (const std::uint8_t digit : *digits) length = length << 8U | digit;
  return length;
}

}  // namespace

std::vector<Element> parse_elements(ByteView input) {
  std::vector<Element> elements;
  for (ByteReader reader{input}; !reader.is_empty();) {
    const ByteView start = reader.get_remaining();
    const std::uint8_t tag = *reader.read_u8("tag");
    const auto length = read_length(reader);
    if (!length) return {};
    const auto content = reader.read_bytes(*length, "content");
    if (!content) return {};
    elements.push_back({tag, *content, start.first(start.size() - reader.get_remaining().size())});
  }
  return elements;
}

std::vector<Element> parse_children(ByteView encoding) {
  const std::vector<Element> outer = parse_elements(encoding);
  return outer.size() == 1 ? parse_elements(outer.front().content) : std::vector<Element>{};
}

ByteBuffer concatenate_bytes(std::initializer_list<ByteView> parts) {
  ByteBuffer bytes;
  for (const ByteView part : parts) bytes.append_range(part);
  return bytes;
}

ByteBuffer encode_number(std::uint64_t value, std::size_t width) {
  ByteBuffer digits(width);
  for (std::size_t index = width; index > 0; value >>= 8U) digits[--index] = static_cast<std::uint8_t>(value);
  return digits;
}

ByteBuffer encode_element(std::uint8_t tag, std::initializer_list<ByteView> parts) {
  const ByteBuffer content = concatenate_bytes(parts);
  const bool is_long = content.size() >= long_form_flag;
  const std::size_t width = is_long ? (std::bit_width(content.size()) + 7) / 8 : 1;
  ByteBuffer header{tag};
  if (is_long) header.push_back(static_cast<std::uint8_t>(long_form_flag | width));
  return concatenate_bytes({header, encode_number(content.size(), width), content});
}

ByteBuffer encode_sequence(std::initializer_list<ByteView> parts) { return encode_element(sequence_tag, parts); }

ByteBuffer encode_bit_string(ByteView bytes) { return encode_element(bit_string_tag, {encode_number(0, 1), bytes}); }

ByteBuffer encode_object_identifier(const char* name) {
  return encode_with(i2d_ASN1_OBJECT, Freed<ASN1_OBJECT, ASN1_OBJECT_free>{OBJ_txt2obj(name, 0)}.get());
}

}  // namespace pqshake::tls::der
