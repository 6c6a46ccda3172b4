// The pcap format: draft-ietf-opsawg-pcap.

#include <algorithm>
#include <array>
#include <chrono>
#include <format>

#include "capture/header_fields.h"
#include "capture/packet_reader.h"

namespace pqshake::capture {
namespace {

struct PcapVariant {
  std::uint32_t magic;
  Duration time_unit;
  std::size_t file_header_bytes = 24;
  std::size_t record_header_bytes = 16;
};

constexpr std::array pcap_variants{
    PcapVariant{0xa1b2c3d4, std::chrono::microseconds{1}},         PcapVariant{0xa1b23c4d, std::chrono::nanoseconds{1}},
    PcapVariant{0xa1b2cd34, std::chrono::microseconds{1}, 24, 24},  // "Modified" pcap, which FRITZ!Box routers write.
    PcapVariant{0x1c0001ac, std::chrono::nanoseconds{1}, 28},       // Ixia, hardware capture.
    PcapVariant{0x1c0001ab, std::chrono::microseconds{1}, 28},      // Ixia, software capture.
};

constexpr std::size_t max_pcap_record_bytes = std::size_t{1} << 20U;  // Twice the largest BIG TCP packet.

class PcapReader final : public PacketReader {
 public:
  PcapReader(InputStream& input, const PcapVariant& variant, std::endian order, LinkType link_type)
      : input_{&input}, variant_{variant}, order_{order}, link_type_{link_type} {}

  Result read_frame() override {
    using enum ReadFailure::Kind;
    const ByteView header = input_->peek_bytes(variant_.record_header_bytes);
    if (header.empty()) return std::nullopt;
    if (header.size() < variant_.record_header_bytes) {
      return std::unexpected{ReadFailure{truncated, "the last record header is incomplete"}};
    }
    const std::size_t captured_bytes = read_u32(header, 8, order_);
    if (captured_bytes > max_pcap_record_bytes) {
      return std::unexpected{ReadFailure{
          corrupt, std::format("a record has {} bytes; the limit is {}", captured_bytes, max_pcap_record_bytes)}};
    }
    if (captured_bytes == 0 && std::ranges::all_of(header, [](std::uint8_t byte) { return byte == 0; })) {
      return std::unexpected{ReadFailure{corrupt, "a record header contains only zeros"}};
    }
    const std::size_t record_bytes = variant_.record_header_bytes + captured_bytes;
    const ByteView record = input_->peek_bytes(record_bytes);
    if (record.size() < record_bytes) {
      return std::unexpected{
          ReadFailure{truncated, std::format("the last record has {} of its {} bytes", record.size(), record_bytes)}};
    }
    input_->consume_bytes(record_bytes);
    const Duration fraction = std::min(read_u32(record, 4, order_) * variant_.time_unit, Duration{999'999'999});
    return CapturedFrame{link_type_, std::chrono::seconds{read_u32(record, 0, order_)} + fraction,
                         record.last(captured_bytes), read_u32(record, 12, order_)};
  }

 private:
  InputStream* input_;
  PcapVariant variant_;
  std::endian order_;
  LinkType link_type_;
};

}  // namespace

std::unique_ptr<PacketReader> create_pcap_reader(InputStream& input) {
  for (const std::endian order : {std::endian::little, std::endian::big}) {
    const auto* variant =
        std::ranges::find(pcap_variants, read_u32(input.peek_bytes(4), 0, order), &PcapVariant::magic);
    if (variant == pcap_variants.end()) continue;
    const ByteView header = input.peek_bytes(variant->file_header_bytes);
    if (header.size() < variant->file_header_bytes) return nullptr;
    input.consume_bytes(header.size());
    // The upper 16 bits describe the frame check sequence, which the IP length excludes anyway.
    return std::make_unique<PcapReader>(input, *variant, order, LinkType{read_u32(header, 20, order) & 0xffffU});
  }
  return nullptr;
}

}  // namespace pqshake::capture
