#include "capture/fragment_reassembler.h"

#include <algorithm>

namespace pqshake::capture {

void FragmentReassembler::insert_interval(Intervals& intervals, Interval added) {
  if (added.begin == added.end) return;
  const auto first = std::ranges::lower_bound(intervals, added.begin, {}, &Interval::end);
  const auto last = std::ranges::upper_bound(intervals, added.end, {}, &Interval::begin);
  if (first != last) added = {std::min(added.begin, first->begin), std::max(added.end, std::prev(last)->end)};
  intervals.insert(intervals.erase(first, last), added);
}

bool FragmentReassembler::Datagram::conflicts_with(const IpHeader& header) const {
  const std::size_t offset = header.fragment->offset;
  const std::size_t end = offset + header.get_payload_bytes();
  if (total_bytes && (header.fragment->is_last ? end != *total_bytes : end > *total_bytes)) return true;
  if (header.fragment->is_last && !declared.empty() && declared.back().end > end) return true;
  const ByteView payload = header.get_payload();
  return std::ranges::any_of(captured, [&](const Interval& interval) {
    const std::size_t overlap_begin = std::max(interval.begin, offset);
    const std::size_t overlap_end = std::min(interval.end, offset + payload.size());
    if (overlap_begin >= overlap_end) return false;
    const std::size_t count = overlap_end - overlap_begin;
    return !std::ranges::equal(payload.subspan(overlap_begin - offset, count),
                               ByteView{data}.subspan(overlap_begin, count));
  });
}

void FragmentReassembler::Datagram::store_fragment(const IpHeader& header) {
  const std::size_t offset = header.fragment->offset;
  const ByteView payload = header.get_payload();
  if (data.size() < offset + payload.size()) data.resize(offset + payload.size());
  std::ranges::copy(payload, ByteSpan{data}.subspan(offset).begin());
  insert_interval(captured, {offset, offset + payload.size()});
  insert_interval(declared, {offset, offset + header.get_payload_bytes()});
  if (offset == 0) protocol = header.protocol;
  if (header.fragment->is_last) total_bytes = offset + header.get_payload_bytes();
  ++fragment_count;
}

std::size_t FragmentReassembler::Datagram::measure_memory() const {
  return sizeof(Datagram) + data.capacity() + (declared.capacity() + captured.capacity()) * sizeof(Interval);
}

std::optional<ByteBuffer> FragmentReassembler::add_fragment(const IpHeader& header, int tunnel_depth, Duration time) {
  if (header.fragment->offset + header.get_payload_bytes() > UINT16_MAX) {
    ++discarded_fragment_count_;
    return std::nullopt;
  }
  const auto datagram = find_or_create_datagram(header, tunnel_depth, time);
  if (!datagram->is_complete) pending_bytes_ -= datagram->measure_memory();
  datagram->store_fragment(header);

  const auto measure_prefix = [](const Intervals& intervals) {
    return !intervals.empty() && intervals.front().begin == 0 ? intervals.front().end : 0;
  };
  std::optional<ByteBuffer> packet;
  if (measure_prefix(datagram->declared) == datagram->total_bytes) {
    packet =
        build_ip_packet(header, datagram->protocol, ByteView{datagram->data}.first(measure_prefix(datagram->captured)),
                        *datagram->total_bytes);
    datagram->declared.clear();  // A full set of duplicates yields the datagram again.
    completed_.splice(completed_.end(), datagram->is_complete ? completed_ : pending_, datagram);
    datagram->is_complete = true;
  }
  if (!datagram->is_complete) pending_bytes_ += datagram->measure_memory();
  enforce_limits();
  return packet;
}

FragmentReassembler::Datagrams::iterator FragmentReassembler::find_or_create_datagram(const IpHeader& header,
                                                                                      int tunnel_depth, Duration time) {
  Key key{header.fragment->identification,
          static_cast<std::uint16_t>(header.is_ipv4() ? header.protocol : 256),
          static_cast<std::uint16_t>(tunnel_depth),
          {}};
  std::ranges::copy(header.destination, std::ranges::copy(header.source, key.addresses.begin()).out);
  if (const auto found = index_.find(key); found != index_.end()) {
    const auto datagram = found->second;
    if (std::chrono::abs(time - datagram->start_time) <= timeout && !datagram->conflicts_with(header)) return datagram;
    discard_datagram(datagram);  // The sender has reused the identification.
  }
  const auto datagram =
      pending_.insert(pending_.end(), {.key = key, .start_time = time, .serial_number = ++datagram_count_});
  index_.emplace(key, datagram);
  pending_bytes_ += datagram->measure_memory();
  return datagram;
}

void FragmentReassembler::discard_datagram(Datagrams::iterator datagram) {
  index_.erase(datagram->key);
  if (datagram->is_complete) {
    completed_.erase(datagram);
    return;
  }
  discarded_fragment_count_ += datagram->fragment_count;
  pending_bytes_ -= datagram->measure_memory();
  pending_.erase(datagram);
}

void FragmentReassembler::enforce_limits() {
  constexpr std::size_t max_completed_count = 64;
  if (completed_.size() > max_completed_count) discard_datagram(completed_.begin());
  while (!pending_.empty() && (pending_bytes_ > max_pending_bytes ||
                               datagram_count_ - pending_.front().serial_number >= max_datagram_distance)) {
    discard_datagram(pending_.begin());
  }
}

std::uint64_t FragmentReassembler::count_unused_fragments() const {
  std::uint64_t count = discarded_fragment_count_;
  for (const Datagram& datagram : pending_) count += datagram.fragment_count;
  return count;
}

}  // namespace pqshake::capture
