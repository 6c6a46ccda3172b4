#include "capture/decapsulator.h"

#include <algorithm>
#include <utility>

#include "capture/ethernet.h"
#include "capture/header_fields.h"
#include "capture/ip_header.h"
#include "capture/link_layer.h"
#include "capture/tunnels.h"
#include "capture/wifi.h"
#include "protocol/packet.h"

namespace pqshake::capture {
namespace {

constexpr Layer too_deep_layer = make_unread_layer("tunnels nested deeper than 16");
static_assert(Decapsulator::max_tunnel_depth == 16);

bool has_complete_tcp_header(ByteView segment) {
  const std::size_t header_bytes = 4 * (read_u8(segment, 12) >> 4U);
  return header_bytes >= protocol::tcp_header_bytes && header_bytes <= segment.size();
}

}  // namespace

std::span<const ByteView> Decapsulator::extract_packets(const CapturedFrame& frame) {
  packets_.clear();
  packet_names_.clear();
  rebuilt_packets_.clear();
  const std::size_t missing_bytes = std::max(frame.original_bytes, frame.bytes.size()) - frame.bytes.size();
  process_layer(parse_link_header(frame.link_type, frame.bytes), {frame.time, missing_bytes});
  return packets_;
}

void Decapsulator::process_layer(Layer layer, Context context) {
  // The loop ends because no cycle of parsers leaves the size of the input unchanged.
  for (;;) {
    switch (layer.kind) {
      case Layer::Kind::link:
        layer = parse_link_header(LinkType{layer.code}, layer.bytes);
        break;
      case Layer::Kind::ip:
        if (const auto next_layer = process_ip_packet(layer.bytes, context)) {
          layer = *next_layer;
          break;
        }
        return;
      case Layer::Kind::amsdu:  // The recursion is bounded: only an IP tunnel can contain another A-MSDU.
        while (!layer.bytes.empty()) process_layer(consume_amsdu_subframe(layer.bytes), context);
        return;
      case Layer::Kind::unsupported_link:
        count_unsupported_link(LinkType{layer.code});
        return;
      case Layer::Kind::truncated:
        ++unread_counts_[context.missing_bytes > 0 ? "cut before the TCP header" : malformed_layer.name];
        return;
      case Layer::Kind::unread:
        ++unread_counts_[layer.name];
        return;
      default:
        layer = parse_framing_header(layer);
    }
  }
}

std::optional<Layer> Decapsulator::process_ip_packet(ByteView bytes, Context& context) {
  if (context.tunnel_depth > max_tunnel_depth) return too_deep_layer;
  auto header = parse_ip_header(bytes, context.missing_bytes);
  if (header && header->fragment) {
    auto datagram = reassembler_.add_fragment(*header, context.tunnel_depth, context.time);
    if (!datagram) return std::nullopt;
    header = parse_ip_header(rebuilt_packets_.emplace_back(std::move(*datagram)));
    if (header && header->fragment) return malformed_layer;
  }
  if (!header) {
    const unsigned version = read_u8(bytes, 0) >> 4U;
    return version == 4 || version == 6 ? Layer{.kind = Layer::Kind::truncated} : malformed_layer;
  }
  context.missing_bytes = header->packet_bytes - header->packet.size();
  ++context.tunnel_depth;

  std::optional<Layer> next_layer;
  if (header->protocol != protocol::tcp_protocol) {
    next_layer = parse_ip_payload(*header);
    if (next_layer->kind != Layer::Kind::unread) return next_layer;
  }
  packets_.push_back(header->needs_rebuild
                         ? ByteView{rebuilt_packets_.emplace_back(build_ip_packet(
                               *header, header->protocol, header->get_payload(), header->get_payload_bytes()))}
                         : header->packet);
  packet_names_.push_back(next_layer ? next_layer->name : std::string_view{});
  if (next_layer || has_complete_tcp_header(header->get_payload()) || protocol::parse_segment(packets_.back())) {
    return next_layer;
  }
  return Layer{.kind = Layer::Kind::truncated};
}

void Decapsulator::mark_packet_read(std::size_t index) {
  if (!packet_names_.at(index).empty()) --unread_counts_[std::exchange(packet_names_[index], {})];
}

void Decapsulator::count_unsupported_link(LinkType link_type) {
  constexpr std::size_t max_named_link_types = 8;
  const bool is_named =
      unsupported_link_counts_.size() < max_named_link_types || unsupported_link_counts_.contains(link_type);
  ++(is_named ? unsupported_link_counts_[link_type] : unread_counts_["other link types"]);
}

std::map<std::string, std::uint64_t> Decapsulator::get_unread_counts() const {
  std::map<std::string, std::uint64_t> counts;
  for (const auto& [name, count] : unread_counts_) {
    if (count > 0) counts.emplace(name, count);
  }
  for (const auto& [link_type, count] : unsupported_link_counts_) counts.emplace(describe_link_type(link_type), count);
  if (const auto count = reassembler_.count_unused_fragments()) counts.emplace("incomplete IP datagrams", count);
  return counts;
}

std::optional<LinkType> Decapsulator::find_unsupported_link_type(std::uint64_t frame_count) const {
  std::uint64_t unsupported_count = 0;
  for (const auto& [link_type, count] : unsupported_link_counts_) unsupported_count += count;
  if (unsupported_count == 0 || unsupported_count < frame_count) return std::nullopt;
  return unsupported_link_counts_.begin()->first;
}

}  // namespace pqshake::capture
