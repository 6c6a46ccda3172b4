#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "capture/fragment_reassembler.h"
#include "capture/layer.h"
#include "capture/packet_reader.h"

namespace pqshake::capture {

/// Removes link layers, tags and tunnels from captured frames, and reassembles IP fragments at every depth.
class Decapsulator {
 public:
  static constexpr int max_tunnel_depth = 16;

  /// Returns the innermost IP packets that `frame` contains or completes. They are valid until the next call, and while
  /// the frame's bytes are.
  [[nodiscard]] std::span<const ByteView> extract_packets(const CapturedFrame& frame);

  /// Takes the packet at `index` of the latest result out of the unread counts. It does nothing for TCP.
  void mark_packet_read(std::size_t index);

  /// Counts the frames that yielded no TCP segment, by protocol or reason.
  [[nodiscard]] std::map<std::string, std::uint64_t> get_unread_counts() const;

  /// Returns an unsupported link type if all `frame_count` frames had one.
  [[nodiscard]] std::optional<LinkType> find_unsupported_link_type(std::uint64_t frame_count) const;

 private:
  struct Context {
    Duration time;
    std::size_t missing_bytes;  // What the capture omitted from the end of the current layer.
    int tunnel_depth = 0;
  };

  void process_layer(Layer layer, Context context);
  /// Returns the next layer, or nothing if the packet was a TCP segment or a fragment that completes no datagram.
  [[nodiscard]] std::optional<Layer> process_ip_packet(ByteView bytes, Context& context);
  void count_unsupported_link(LinkType link_type);

  FragmentReassembler reassembler_;
  std::vector<ByteView> packets_;
  std::vector<std::string_view> packet_names_;  // Under which each of `packets_` is counted. Empty for TCP.
  std::vector<ByteBuffer> rebuilt_packets_;     // The storage of those packets that are not part of the frame.
  std::map<std::string_view, std::uint64_t> unread_counts_;
  std::map<LinkType, std::uint64_t> unsupported_link_counts_;
};

}  // namespace pqshake::capture
