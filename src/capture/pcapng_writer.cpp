#include "capture/pcapng_writer.h"

#include <algorithm>
#include <array>
#include <bit>
#include <concepts>
#include <utility>

#include "capture/pcapng.h"

namespace pqshake::capture {
namespace {

using pcapng::BlockType;

// In the writer's own byte order, which the section header announces.
template <std::integral Number>
void append_field(ByteBuffer& out, Number number) {
  for (const auto byte : std::bit_cast<std::array<std::uint8_t, sizeof number>>(number)) out.push_back(byte);
}

void append_field(ByteBuffer& out, ByteView bytes) {
  out.insert(out.end(), bytes.begin(), bytes.end());
  out.resize(out.size() + (4 - bytes.size() % 4) % 4);
}

void put_block(ByteBuffer& out, BlockType type, auto... fields) {
  ByteBuffer body;
  (append_field(body, fields), ...);
  const auto length = static_cast<std::uint32_t>(body.size() + pcapng::framing_bytes);
  append_field(out, std::to_underlying(type));
  append_field(out, length);
  append_field(out, body);
  append_field(out, length);
}

ByteBuffer encode_comment_option(std::string_view text) {
  constexpr std::uint16_t comment = 1;
  constexpr std::uint32_t end_of_options = 0;
  ByteBuffer option;
  append_field(option, comment);
  append_field(option, static_cast<std::uint16_t>(text.size()));
  append_field(option, ByteBuffer{text.begin(), text.end()});
  append_field(option, end_of_options);
  return option;
}

}  // namespace

ByteBuffer write_pcapng(std::span<const Frame> frames, std::string_view key_log,
                        std::span<const std::string> comments) {
  using std::uint16_t, std::uint32_t;
  ByteBuffer out;
  constexpr std::int64_t unknown_length = -1;
  put_block(out, BlockType::section_header, pcapng::byte_order_magic, uint16_t{1}, uint16_t{0}, unknown_length);
  constexpr uint32_t no_snap_length = 0;
  put_block(out, BlockType::interface, pcapng::raw_ip, uint16_t{0}, no_snap_length);
  if (!key_log.empty()) {
    const ByteBuffer keys{key_log.begin(), key_log.end()};
    put_block(out, BlockType::secrets, pcapng::tls_key_log, static_cast<uint32_t>(keys.size()), ByteView{keys});
  }
  for (const Frame& frame : frames) {
    constexpr uint32_t interface = 0;
    const std::uint64_t time = std::chrono::round<std::chrono::microseconds>(frame.time).count();
    const auto length = static_cast<uint32_t>(frame.ip_packet.size());
    const auto segment = protocol::parse_segment(frame.ip_packet);
    const ByteBuffer options =
        comments.empty() ? ByteBuffer{} : encode_comment_option(comments[&frame - frames.data()]);
    put_block(out, BlockType::enhanced_packet, interface, static_cast<uint32_t>(time >> 32U),
              static_cast<uint32_t>(time), length, std::max(length, segment ? segment->ip_bytes : 0), frame.ip_packet,
              ByteView{options});
  }
  return out;
}

}  // namespace pqshake::capture
