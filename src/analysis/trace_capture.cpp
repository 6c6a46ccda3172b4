#include "analysis/trace_capture.h"

#include <cmath>
#include <format>
#include <utility>

#include "analysis/ladder.h"
#include "analysis/traced.h"
#include "capture/pcapng_writer.h"
#include "protocol/build.h"

namespace pqshake::analysis {
namespace {

using protocol::TcpOption;

constexpr std::size_t max_option_bytes = 40;

void append_big_endian(ByteBuffer& bytes, std::uint32_t value, unsigned width) {
  while (width-- > 0) bytes.push_back(static_cast<std::uint8_t>(value >> (8 * width)));
}

void append_option(ByteBuffer& bytes, TcpOption kind, std::size_t value_bytes) {
  bytes.insert(bytes.end(), {std::to_underlying(kind), static_cast<std::uint8_t>(2 + value_bytes)});
}

class HeaderBuilder {
 public:
  HeaderBuilder(const Trace& trace, const Cell& cell) : trace_{trace}, cell_{cell} {}

  [[nodiscard]] ByteBuffer build_headers(const TracedPacket& traced) const {
    if (!is_icmp(traced)) {
      ByteBuffer packet = build_tcp_packet(traced);
      packet.resize(packet.size() - traced.payload_bytes);
      return packet;
    }
    const ByteBuffer refused = build_tcp_packet(trace_.packets[traced.cause]);
    const auto segment = protocol::parse_segment(refused);
    return segment ? protocol::build_too_big_error(refused, cell_.path.path_mtu.value_or(cell_.tcp.mtu)) : ByteBuffer{};
  }

 private:
  [[nodiscard]] ByteBuffer build_tcp_packet(const TracedPacket& traced) const {
    const ByteBuffer known_options = build_options(traced);
    return protocol::build_packet(
        {.source = protocol::make_example_address(get_sender(traced.direction), cell_.tcp.ip),
         .destination = protocol::make_example_address(get_receiver(traced.direction), cell_.tcp.ip),
         .payload_bytes = traced.payload_bytes,
         .seq = traced.seq,
         .ack = traced.ack,
         .window = traced.window,
         .flags = traced.flags,
         .options = known_options});
  }

  /// Options that the trace does not store, such as timestamps, are replaced by zero bytes.
  [[nodiscard]] ByteBuffer build_options(const TracedPacket& traced) const {
    const std::size_t headers = protocol::get_ip_header_bytes(cell_.tcp.ip) + protocol::tcp_header_bytes;
    ByteBuffer bytes;
    if (is_syn(traced)) {
      append_option(bytes, TcpOption::mss, 2);
      append_big_endian(bytes, cell_.tcp.mtu - headers, 2);
      append_option(bytes, TcpOption::window_scale, 1);
      append_big_endian(bytes, infer_window_scale(traced), 1);
    }
    if (!traced.sacks.empty()) append_option(bytes, TcpOption::sack, sizeof(SackBlock) * traced.sacks.size());
    for (const SackBlock& block : traced.sacks) {
      append_big_endian(bytes, block.begin, 4);
      append_big_endian(bytes, block.end, 4);
    }
    const std::size_t option_bytes =
        traced.ip_bytes - std::min<std::size_t>(traced.ip_bytes, headers + traced.payload_bytes);
    bytes.resize(std::min(option_bytes, max_option_bytes) / 4 * 4);
    return bytes;
  }

  /// A SYN's window is never scaled, and the first one after it stands for about as many bytes.
  [[nodiscard]] std::uint32_t infer_window_scale(const TracedPacket& syn) const {
    const auto next = std::ranges::find_if(trace_.packets, [&](const TracedPacket& other) {
      return other.direction == syn.direction && !is_syn(other) && other.window > 0;
    });
    if (next == trace_.packets.end() || next->window >= syn.window) return 0;
    return std::lround(std::log2(static_cast<double>(syn.window) / next->window));
  }

  const Trace& trace_;
  const Cell& cell_;
};

std::string format_packet_comment(const Arrow& arrow) {
  return std::format(
      "{}; {}{}{}", arrow.carries, arrow.recovery ? get_title(*arrow.recovery) : "", arrow.recovery ? "; " : "",
      arrow.arrived ? std::format("arrived at {:.3f} ms", to_ms(*arrow.arrived)) : std::string{get_title(arrow.fate)});
}

}  // namespace

ByteBuffer encode_trace_pcapng(const Sample& sample, const Cell& cell) {
  const std::vector<Arrow> arrows = make_ladder_arrows(sample.trace, trace_critical_path(sample, cell));
  const HeaderBuilder headers{sample.trace, cell};
  std::vector<ByteBuffer> packets(arrows.size());
  std::vector<capture::Frame> frames;
  std::vector<std::string> comments;
  comments.reserve(arrows.size());
  for (std::size_t i = 0; i < arrows.size(); ++i) {
    packets[i] =
        i < sample.capture.packets.size() ? sample.capture.packets[i] : headers.build_headers(sample.trace.packets[i]);
    frames.push_back({.number = i, .time = arrows[i].sent, .ip_packet = packets[i]});
  }
  std::ranges::sort(frames, {}, [](const capture::Frame& frame) { return std::pair{frame.time, frame.number}; });
  for (const capture::Frame& frame : frames) comments.push_back(format_packet_comment(arrows[frame.number]));
  return capture::write_pcapng(frames, sample.capture.key_log, comments);
}

}  // namespace pqshake::analysis
