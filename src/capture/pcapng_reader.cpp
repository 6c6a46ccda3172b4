// The pcapng format: draft-ietf-opsawg-pcapng.

#include <algorithm>
#include <chrono>
#include <format>
#include <string_view>
#include <vector>

#include "capture/header_fields.h"
#include "capture/packet_reader.h"
#include "capture/pcapng.h"

namespace pqshake::capture {
namespace {

constexpr std::size_t max_pcapng_block_bytes = std::size_t{64} << 20U;
constexpr std::size_t max_pcapng_interface_count = 65'536;

struct PcapngInterface {
  LinkType link_type;
  std::uint32_t snap_length;
  std::uint64_t ticks_per_second = 1'000'000;
  std::int64_t offset_seconds = 0;
};

/// Decodes if_tsresol: a negative power of 10, or of 2 if the top bit is set. Saturates where 64 bits do not suffice.
std::uint64_t decode_time_resolution(unsigned resolution) {
  const std::uint64_t base = (resolution & 0x80U) != 0 ? 2 : 10;
  std::uint64_t ticks = 1;
  for (unsigned power = 0; power < (resolution & 0x7fU) && ticks <= UINT64_MAX / base; ++power) ticks *= base;
  return ticks;
}

Duration convert_timestamp(const PcapngInterface& interface, std::uint64_t ticks) {
  using Wide = __int128;
  const Wide seconds = Wide{ticks / interface.ticks_per_second} + interface.offset_seconds;
  const Wide nanoseconds = Wide{ticks % interface.ticks_per_second} * 1'000'000'000 / interface.ticks_per_second;
  return std::chrono::seconds{static_cast<std::int64_t>(std::clamp<Wide>(seconds, 0, UINT32_MAX))} +
         Duration{static_cast<std::int64_t>(nanoseconds)};
}

/// Returns the byte order that a section header block declares, or nothing if `block` is not one.
std::optional<std::endian> detect_section_order(ByteView block) {
  if (pcapng::BlockType{read_u32(block, 0)} != pcapng::BlockType::section_header) return std::nullopt;
  for (const std::endian order : {std::endian::little, std::endian::big}) {
    if (read_u32(block, 8, order) == pcapng::byte_order_magic) return order;
  }
  return std::nullopt;
}

class PcapngReader final : public PacketReader {
 public:
  PcapngReader(InputStream& input, KeyLog& keys) : input_{&input}, keys_{&keys} {}

  Result read_frame() override {
    while (!input_->peek_bytes(1).empty()) {
      const auto block = read_block();
      if (!block) return std::unexpected{block.error()};
      const ByteView body = block->subspan(8, block->size() - pcapng::framing_bytes);
      switch (pcapng::BlockType{read_u32(*block, 0, order_)}) {
        case pcapng::BlockType::enhanced_packet:
          return parse_packet(read_u32(body, 0, order_), body);
        case pcapng::BlockType::old_packet:
          return parse_packet(read_u16(body, 0, order_), body);
        case pcapng::BlockType::simple_packet:
          return parse_simple_packet(body);
        case pcapng::BlockType::section_header:
          interfaces_.clear();
          break;
        case pcapng::BlockType::interface:
          if (interfaces_.size() == max_pcapng_interface_count) {
            return report_corruption(std::format("a section has more than {} interfaces", max_pcapng_interface_count));
          }
          interfaces_.push_back(parse_interface(body));
          break;
        case pcapng::BlockType::secrets:
          add_secrets(body);
          break;
      }
    }
    return std::nullopt;
  }

 private:
  static std::unexpected<ReadFailure> report_corruption(std::string reason) {
    return std::unexpected{ReadFailure{ReadFailure::Kind::corrupt, std::move(reason)}};
  }

  std::expected<ByteView, ReadFailure> read_block() {
    const ByteView header = input_->peek_bytes(pcapng::framing_bytes);
    if (header.size() < pcapng::framing_bytes) {
      return std::unexpected{ReadFailure{ReadFailure::Kind::truncated, "the last block header is incomplete"}};
    }
    order_ = detect_section_order(header).value_or(order_);
    const std::size_t length = read_u32(header, 4, order_);
    if (length < pcapng::framing_bytes || length > max_pcapng_block_bytes) {
      return report_corruption(std::format("a block has {} bytes; the valid range is {} to {}", length,
                                           pcapng::framing_bytes, max_pcapng_block_bytes));
    }
    const std::size_t padded_length = align_to_4(length);  // Some writers leave the padding out of the length.
    const ByteView block = input_->peek_bytes(padded_length);
    if (block.size() < padded_length) {
      return std::unexpected{ReadFailure{ReadFailure::Kind::truncated,
                                         std::format("the last block has {} of its {} bytes", block.size(), length)}};
    }
    if (const std::size_t trailer = read_u32(block, padded_length - 4, order_); align_to_4(trailer) != padded_length) {
      return report_corruption(std::format("a block's two length fields differ: {} and {}", length, trailer));
    }
    input_->consume_bytes(padded_length);
    return block;
  }

  [[nodiscard]] PcapngInterface parse_interface(ByteView body) const {
    constexpr std::uint16_t if_tsresol = 9;
    constexpr std::uint16_t if_tsoffset = 14;
    PcapngInterface interface{LinkType{read_u16(body, 0, order_)}, read_u32(body, 4, order_)};
    for (ByteView options = slice_bytes(body, 8); read_u16(options, 0, order_) != 0;) {
      const std::uint16_t code = read_u16(options, 0, order_);
      const ByteView value = slice_bytes(options, 4, read_u16(options, 2, order_));
      if (code == if_tsresol && !value.empty()) interface.ticks_per_second = decode_time_resolution(value.front());
      if (code == if_tsoffset) interface.offset_seconds = read_integer<std::int64_t>(value, 0, order_);
      options = slice_bytes(options, 4 + align_to_4(value.size()));
    }
    return interface;
  }

  Result parse_packet(std::size_t interface_index, ByteView body) {
    constexpr std::size_t header_bytes = 20;
    if (interface_index >= interfaces_.size()) {
      return report_corruption(std::format("a packet refers to the undefined interface {}", interface_index));
    }
    const std::size_t captured_bytes = read_u32(body, 12, order_);
    if (header_bytes + captured_bytes > body.size()) {
      return report_corruption(std::format("a packet of {} bytes exceeds its block", captured_bytes));
    }
    const PcapngInterface& interface = interfaces_[interface_index];
    last_time_ =
        convert_timestamp(interface, std::uint64_t{read_u32(body, 4, order_)} << 32U | read_u32(body, 8, order_));
    return CapturedFrame{interface.link_type, last_time_, body.subspan(header_bytes, captured_bytes),
                         read_u32(body, 16, order_)};
  }

  /// A simple packet block has no timestamp, and takes that of the previous packet.
  [[nodiscard]] Result parse_simple_packet(ByteView body) const {
    if (interfaces_.empty()) return report_corruption("a packet precedes the first interface");
    const PcapngInterface& interface = interfaces_.front();
    const std::uint32_t original_bytes = read_u32(body, 0, order_);
    const std::uint32_t snap_length = interface.snap_length != 0 ? interface.snap_length : UINT32_MAX;
    return CapturedFrame{interface.link_type, last_time_, slice_bytes(body, 4, std::min(original_bytes, snap_length)),
                         original_bytes};
  }

  void add_secrets(ByteView body) {
    if (read_u32(body, 0, order_) != pcapng::tls_key_log) return;
    const ByteView secrets = slice_bytes(body, 8, read_u32(body, 4, order_));
    std::string text{secrets.begin(), secrets.end()};
    std::erase(text, '\0');  // editcap embeds a UTF-16 key log unchanged.
    keys_->add_text(text);
  }

  InputStream* input_;
  KeyLog* keys_;
  std::endian order_ = std::endian::little;
  std::vector<PcapngInterface> interfaces_;
  Duration last_time_{};
};

}  // namespace

std::unique_ptr<PacketReader> create_pcapng_reader(InputStream& input, KeyLog& keys) {
  if (!detect_section_order(input.peek_bytes(pcapng::framing_bytes))) return nullptr;
  return std::make_unique<PcapngReader>(input, keys);
}

}  // namespace pqshake::capture
