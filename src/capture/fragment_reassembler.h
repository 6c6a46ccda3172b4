#pragma once

#include <array>
#include <chrono>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <list>
#include <map>
#include <optional>
#include <vector>

#include "base/bytes.h"
#include "base/units.h"
#include "capture/ip_header.h"

namespace pqshake::capture {

/// Reassembles IPv4 and IPv6 datagrams from fragments in any order, with duplicates, overlaps and truncation.
class FragmentReassembler {
 public:
  static constexpr Duration timeout = std::chrono::seconds{30};  // Linux's ipfrag_time.
  static constexpr std::size_t max_pending_bytes = std::size_t{16} << 20U;
  /// A datagram is discarded once this many later ones have started, before a 16-bit identification can repeat.
  static constexpr std::uint64_t max_datagram_distance = 16'384;

  /// Returns the datagram that `header.fragment` completes, as an unfragmented packet. If fragments were truncated, its
  /// length field declares the full size and its data ends at the first byte that was not captured.
  /// Fragments at different tunnel depths belong to different datagrams.
  [[nodiscard]] std::optional<ByteBuffer> add_fragment(const IpHeader& header, int tunnel_depth, Duration time);

  /// The number of fragments whose datagram was discarded or is still incomplete.
  [[nodiscard]] std::uint64_t count_unused_fragments() const;
  [[nodiscard]] std::size_t get_pending_bytes() const { return pending_bytes_; }

 private:
  struct Key {
    std::uint32_t identification;
    std::uint16_t ipv4_protocol;  // 256 for IPv6, where the protocol is not part of the key.
    std::uint16_t tunnel_depth;
    std::array<std::uint8_t, 32> addresses;
    auto operator<=>(const Key&) const = default;
  };

  struct Interval {
    std::size_t begin;
    std::size_t end;
  };
  using Intervals = std::vector<Interval>;  // Sorted, and neither overlapping nor adjacent.

  struct Datagram {
    Key key;
    Duration start_time;
    std::uint64_t serial_number;
    ByteBuffer data;
    Intervals declared;  // By the fragments' length fields.
    Intervals captured;  // The valid parts of `data`.
    std::optional<std::size_t> total_bytes;
    std::uint8_t protocol = 0;
    std::uint64_t fragment_count = 0;
    /// A completed datagram is retained, so that a duplicate of a fragment is not mixed into a later datagram.
    bool is_complete = false;

    [[nodiscard]] bool conflicts_with(const IpHeader& header) const;
    void store_fragment(const IpHeader& header);
    [[nodiscard]] std::size_t measure_memory() const;
  };
  using Datagrams = std::list<Datagram>;

  static void insert_interval(Intervals& intervals, Interval added);
  [[nodiscard]] Datagrams::iterator find_or_create_datagram(const IpHeader& header, int tunnel_depth, Duration time);
  void discard_datagram(Datagrams::iterator datagram);
  void enforce_limits();

  Datagrams pending_;  // Oldest first.
  Datagrams completed_;
  std::map<Key, Datagrams::iterator> index_;
  std::size_t pending_bytes_ = 0;
  std::uint64_t datagram_count_ = 0;
  std::uint64_t discarded_fragment_count_ = 0;
};

}  // namespace pqshake::capture
