#include "protocol/quic_frame.h"

#include <algorithm>

#include "protocol/quic_packet.h"

namespace pqshake::protocol {
namespace {

/// After a read past the end, `is_valid` is false and later results are meaningless.
class FrameFieldReader {
 public:
  explicit FrameFieldReader(ByteReader& in) : in_{in} {}

  std::uint64_t read_integer() {
    const auto value = read_quic_integer(in_);
    is_valid_ &= value.has_value();
    return value.value_or(0);
  }

  void skip_integers(std::uint64_t count) {
    for (; count > 0 && is_valid_; --count) read_integer();
  }

  ByteView read_bytes(std::uint64_t count) {
    const auto bytes = in_.read_bytes(count, "frame");
    is_valid_ &= bytes.has_value();
    return bytes.value_or(ByteView{});
  }

  ByteView read_prefixed() { return read_bytes(read_integer()); }
  [[nodiscard]] bool is_valid() const { return is_valid_; }

 private:
  ByteReader& in_;
  bool is_valid_ = true;
};

/// Returns false if `code` is not a known frame type.
bool skip_other_frame(FrameFieldReader& fields, std::uint64_t code) {
  // clang-format off
  switch (code) {
    case 0x1f: return true;  // IMMEDIATE_ACK, of the ACK frequency extension.
    // MAX_DATA, MAX_STREAMS, DATA_BLOCKED, STREAMS_BLOCKED and RETIRE_CONNECTION_ID.
    case 0x10: case 0x12: case 0x13: case 0x14: case 0x16: case 0x17: case 0x19: fields.skip_integers(1); return true;
    // STOP_SENDING, MAX_STREAM_DATA and STREAM_DATA_BLOCKED.
    case 0x05: case 0x11: case 0x15: fields.skip_integers(2); return true;
    case 0x04: fields.skip_integers(3); return true;  // RESET_STREAM.
    case 0xaf: fields.skip_integers(4); return true;  // ACK_FREQUENCY.
    case 0x07: case 0x31: fields.read_prefixed(); return true;  // NEW_TOKEN, and RFC 9221's DATAGRAM.
    case 0x1a: case 0x1b: fields.read_bytes(8); return true;  // PATH_CHALLENGE and PATH_RESPONSE.
    // NEW_CONNECTION_ID, whose ID has a length below 64 and is followed by a reset token.
    case 0x18: fields.skip_integers(2); fields.read_prefixed(); fields.read_bytes(16); return true;
    default: return false;
  }
  // clang-format on
}

}  // namespace

std::expected<QuicFrame, std::string_view> read_quic_frame(ByteReader& in) {
  using enum QuicFrame::Type;
  FrameFieldReader fields{in};
  QuicFrame frame;
  const std::uint64_t code = fields.read_integer();
  const ByteView body = in.get_remaining();
  if (code == 0x00) {
    frame.type = padding;
    fields.read_bytes(std::ranges::find_if(body, [](std::uint8_t byte) { return byte != 0; }) - body.begin());
  } else if (code == 0x01 || code == 0x1e) {
    frame.type = code == 0x01 ? ping : handshake_done;
  } else if (code == 0x02 || code == 0x03) {
    fields.skip_integers(2);
    fields.skip_integers(1 + 2 * fields.read_integer() + (code == 0x03 ? 3 : 0));
    frame = {.type = ack, .data = body.first(body.size() - in.get_remaining().size())};
  } else if (code == 0x06) {
    frame = {.type = crypto, .offset = fields.read_integer(), .data = fields.read_prefixed()};
  } else if (code >= 0x08 && code <= 0x0f) {
    frame = {.type = stream, .stream_id = fields.read_integer()};
    if ((code & 0x04U) != 0) frame.offset = fields.read_integer();
    frame.data = (code & 0x02U) != 0 ? fields.read_prefixed() : fields.read_bytes(in.get_remaining().size());
  } else if (code == 0x1c || code == 0x1d) {
    frame = {.type = code == 0x1c ? transport_close : application_close, .error_code = fields.read_integer()};
    fields.skip_integers(code == 0x1c ? 1 : 0);
    frame.data = fields.read_prefixed();
  } else if (code == 0x30) {  // A DATAGRAM frame without a length.
    fields.read_bytes(body.size());
  } else if (!skip_other_frame(fields, code)) {
    return std::unexpected{"a frame has an unknown type"};
  }
  if (!fields.is_valid()) return std::unexpected{"a frame runs past its packet"};
  return frame;
}

// RFC 9000, section 19.3.1.
bool acknowledges_packet(ByteView ack_fields, std::uint64_t packet_number) {
  ByteReader in{ack_fields};
  FrameFieldReader fields{in};
  std::uint64_t largest = fields.read_integer();
  fields.skip_integers(1);
  for (std::uint64_t ranges_left = fields.read_integer(); packet_number <= largest; --ranges_left) {
    const std::uint64_t length = fields.read_integer();
    if (!fields.is_valid()) return false;
    if (largest - packet_number <= length) return true;
    const std::uint64_t distance = length + fields.read_integer() + 2;
    if (ranges_left == 0 || distance > largest) return false;
    largest -= distance;
  }
  return false;
}

}  // namespace pqshake::protocol
