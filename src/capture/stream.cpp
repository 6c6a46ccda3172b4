#include "capture/stream.h"

#include <algorithm>
#include <cstdlib>
#include <ranges>

namespace pqshake::capture {
namespace {

// A mirror port or a bridge delivers its second copy within this time. Linux retransmits after 200 ms, or sooner with
// another IP ID or timestamp.
constexpr Duration max_duplicate_delay = std::chrono::milliseconds{50};
constexpr std::size_t max_duplicate_distance = 256;  // In packets of one direction.
constexpr std::size_t max_opening_count = 8;
constexpr std::size_t max_header_count = 2 * max_stream_segments;
// Numbers further from the origin than this belong to another connection.
constexpr std::int64_t max_position = std::int64_t{64} << 20U;

/// Sequence numbers wrap: RFC 9293, section 3.4.
std::int64_t compute_seq_distance(std::uint32_t from, std::uint32_t to) { return static_cast<std::int32_t>(to - from); }

bool is_within_window(std::uint32_t from, std::uint32_t to) {
  return std::abs(compute_seq_distance(from, to)) < static_cast<std::int64_t>(max_stream_bytes);
}

std::optional<std::size_t> compute_position(std::optional<std::uint32_t> origin, std::optional<std::uint32_t> seq) {
  if (!origin || !seq || compute_seq_distance(*origin, *seq) < 0 || compute_seq_distance(*origin, *seq) > max_position)
    return std::nullopt;
  return compute_seq_distance(*origin, *seq);
}

bool advance_seq(std::optional<std::uint32_t>& mark, std::uint32_t seq) {
  if (mark && compute_seq_distance(*mark, seq) <= 0) return false;
  mark = seq;
  return true;
}

}  // namespace

ByteView ReassembledStream::get_run_from(std::size_t position) const {
  const Range run = captured.get_run_from(position);
  return run.get_size() == 0 ? ByteView{} : ByteView{bytes}.subspan(run.begin, run.get_size());
}

const ReassembledStream::Transmission* ReassembledStream::find_transmission(std::size_t position) const {
  const auto found = std::ranges::find_if(transmissions, [&](const Transmission& transmission) {
    return transmission.segment.range.contains_position(position);
  });
  return found == transmissions.end() ? nullptr : &*found;
}

std::optional<std::size_t> ReassembledStream::get_ack_position_at(std::size_t position) const {
  const Transmission* transmission = find_transmission(position);
  return transmission ? transmission->ack_position : std::nullopt;
}

std::optional<Duration> ReassembledStream::find_ack_time(std::size_t position) const {
  const auto found = std::ranges::find_if(acknowledgements, [&](const auto& ack) { return ack.position >= position; });
  return found == acknowledgements.end() ? std::nullopt : std::optional{found->time};
}

std::optional<Duration> ReassembledStream::get_close_time() const {
  if (signals.fin && signals.reset) return std::min(signals.fin, signals.reset);
  return signals.fin ? signals.fin : signals.reset;
}

TcpStream::SegmentHeader TcpStream::read_header(const protocol::TcpSegment& segment, Duration time) {
  SegmentHeader header{.time = time,
                       .seq = segment.seq + (segment.has_flag(protocol::flag::syn) ? 1 : 0),
                       // A reset's payload is a diagnostic, not part of the stream.
                       .payload_bytes = segment.has_flag(protocol::flag::rst) ? 0 : segment.payload_bytes,
                       .ack = segment.ack,
                       .ip_id = segment.ip_id,
                       .flags = segment.flags};
  if (const auto option = protocol::find_option(segment, protocol::TcpOption::timestamps)) {
    header.timestamp = ByteReader{*option}.read_u32("timestamp").value_or(0);
  }
  if (const auto option = protocol::find_option(segment, protocol::TcpOption::sack)) {
    ByteReader block{*option};
    header.sack_begin = block.read_u32("sack.begin").value_or(0);
    header.sack_end = block.read_u32("sack.end").value_or(0);
  }
  return header;
}

bool TcpStream::is_duplicate(const SegmentHeader& header) const {
  if (header.payload_bytes > 0 &&
      (!furthest_ || compute_seq_distance(*furthest_, header.seq + header.payload_bytes) > 0)) {
    return false;
  }
  // Segmentation offload between two capture points changes the sizes and IP IDs of the copy.
  RangeSet resegmented;
  for (const SegmentHeader& earlier : headers_ | std::views::reverse | std::views::take(max_duplicate_distance)) {
    if (std::chrono::abs(header.time - earlier.time) > max_duplicate_delay) break;
    if (earlier.ack != header.ack || earlier.timestamp != header.timestamp) continue;
    if (earlier.seq == header.seq && earlier.payload_bytes == header.payload_bytes) {
      const bool is_same = earlier.flags == header.flags && earlier.sack_end == header.sack_end;
      if (is_same && earlier.ip_id == header.ip_id) return true;
    } else if (const std::int64_t begin = compute_seq_distance(header.seq, earlier.seq);
               begin + earlier.payload_bytes > 0) {
      resegmented.add_range({static_cast<std::size_t>(std::max<std::int64_t>(begin, 0)),
                             static_cast<std::size_t>(begin + earlier.payload_bytes)});
    }
  }
  return header.payload_bytes > 0 && header.timestamp != 0 && resegmented.count_missing({0, header.payload_bytes}) == 0;
}

void TcpStream::record_control_state(const protocol::TcpSegment& segment, Duration time) {
  ++signals_.packets;
  if (segment.has_flag(protocol::flag::fin) && !signals_.fin) signals_.fin = time;
  if (segment.has_flag(protocol::flag::rst) && !signals_.reset) signals_.reset = time;
  if (segment.has_flag(protocol::flag::ack) && !first_ack_) first_ack_ = segment.ack;
  if (segment.payload_bytes == 0 &&
      !segment.has_flag(protocol::flag::syn | protocol::flag::fin | protocol::flag::rst)) {
    ++signals_.bare_ack_count;
  }
  if (!segment.has_flag(protocol::flag::syn)) return;
  if (++signals_.syns == 1) {
    signals_.syn = time;
    signals_.syn_payload_bytes = segment.payload_bytes;
  }
  if (openings_.size() < max_opening_count && !std::ranges::contains(openings_, segment.seq + 1)) {
    openings_.push_back(segment.seq + 1);
  }
  if (const auto option = protocol::find_option(segment, protocol::TcpOption::mss)) {
    if (const auto mss = ByteReader{*option}.read_u16("mss")) signals_.mss = *mss;
  }
}

bool TcpStream::add_segment(const protocol::TcpSegment& segment, std::uint64_t frame, Duration time) {
  const SegmentHeader header = read_header(segment, time);
  if (is_duplicate(header)) {
    ++signals_.duplicate_count;
    return false;
  }
  if (headers_.size() == max_header_count) headers_.pop_back();
  headers_.push_back(header);
  record_control_state(segment, time);
  if (header.payload_bytes == 0 || is_full()) return false;
  signals_.is_truncated |= segment.payload.size() < segment.payload_bytes;

  const std::size_t tcp_header = protocol::tcp_header_bytes + segment.options.size();
  const std::size_t ip_header = segment.ip_bytes - segment.payload_bytes - tcp_header;
  arrivals_.push_back({
      .segment = {.frame = frame,
                  .time = time,
                  .range = {0, segment.payload_bytes},
                  .ip_header_bytes = static_cast<std::uint16_t>(ip_header),
                  .transport_header_bytes = static_cast<std::uint16_t>(tcp_header)},
      .seq = header.seq,
      .ack = segment.has_flag(protocol::flag::ack) ? std::optional{segment.ack} : std::nullopt,
      .stored = {store_.size(), store_.size() + segment.payload.size()},
  });
  store_.insert(store_.end(), segment.payload.begin(), segment.payload.end());
  return advance_seq(furthest_, header.seq + segment.payload_bytes);
}

bool TcpStream::may_open_at(std::uint32_t syn_seq) const {
  if (!openings_.empty()) return std::ranges::contains(openings_, syn_seq + 1);
  return !furthest_ || is_within_window(syn_seq, *furthest_);
}

/// The one that its data follows most closely, or else the one that the peer acknowledged last.
std::optional<std::uint32_t> TcpStream::select_initial_seq(const TcpStream& other) const {
  if (openings_.size() < 2 || (arrivals_.empty() && other.headers_.empty())) return get_initial_seq();
  const std::uint32_t used = arrivals_.empty() ? other.headers_.back().ack : arrivals_.front().seq;
  return std::ranges::min(openings_, {}, [&](std::uint32_t candidate) { return used - candidate; });
}

std::optional<std::uint32_t> TcpStream::find_origin(const TcpStream& other) const {
  const auto opened = select_initial_seq(other);
  if (arrivals_.empty()) return opened ? opened : other.first_ack_;
  // The capture may lack the SYN-ACK that the client took.
  const auto follows_opening = [&](const StoredSegment& arrival) { return is_within_window(*opened, arrival.seq); };
  if (opened && std::ranges::any_of(arrivals_, follows_opening)) return opened;
  const std::uint32_t first = arrivals_.front().seq;
  std::uint32_t earliest = first;
  const auto consider = [&](std::uint32_t seq) {
    if (is_within_window(first, seq) && compute_seq_distance(earliest, seq) < 0) earliest = seq;
  };
  for (const StoredSegment& arrival : arrivals_) consider(arrival.seq);
  if (other.first_ack_) consider(*other.first_ack_);
  return earliest;
}

void TcpStream::add_progress(ReassembledStream& assembly, std::optional<std::uint32_t> start,
                             const TcpStream& other) const {
  std::size_t sent = assembly.seen.get_extent();
  std::optional<std::size_t> fin_position;
  if (openings_.size() > 1) assembly.signals.reset.reset();
  for (const SegmentHeader& header : headers_) {
    const auto end = compute_position(start, header.seq + header.payload_bytes);
    if (!end) continue;
    sent = std::max(sent, *end);
    if ((header.flags & protocol::flag::fin) != 0) fin_position = end;
    // A reset of the opening that was not used does not end this connection.
    if ((header.flags & protocol::flag::rst) != 0 && !assembly.signals.reset) assembly.signals.reset = header.time;
  }
  assembly.acknowledgements.reserve(other.headers_.size());
  for (const SegmentHeader& header : other.headers_) {
    const auto acknowledged = compute_position(start, header.ack);
    if ((header.flags & protocol::flag::ack) == 0 || !acknowledged) continue;
    const auto sack_begin = compute_position(start, header.sack_begin);
    const auto sack_end = compute_position(start, header.sack_end);
    const bool has_sack = sack_begin && sack_end && sack_begin < sack_end;
    assembly.acknowledgements.push_back(
        {header.time, *acknowledged, has_sack ? Range{*sack_begin, *sack_end} : Range{}});
    assembly.acknowledged = std::max(assembly.acknowledged, *acknowledged);
  }
  sent = std::max(sent, assembly.acknowledged);
  // A FIN takes one sequence number, so a single byte beyond the captured ones is taken for one.
  if (sent == assembly.seen.get_extent() + 1) --sent;
  assembly.sent_bytes = std::max(assembly.seen.get_extent(), fin_position.value_or(sent));
}

ReassembledStream TcpStream::reassemble_bytes(const TcpStream& other) const {
  const auto start = find_origin(other);
  const auto other_start = other.find_origin(*this);
  const auto find_position = [&](const StoredSegment& arrival) {
    const auto begin = compute_position(start, arrival.seq);
    return begin && *begin < max_stream_bytes ? begin : std::nullopt;
  };

  ReassembledStream assembly{.signals = signals_};
  assembly.transmissions.reserve(arrivals_.size());
  for (const StoredSegment& arrival : arrivals_) {
    const auto begin = find_position(arrival);
    if (!begin) continue;
    CapturedSegment segment = arrival.segment;
    segment.range = {*begin, *begin + segment.range.get_size()};
    const bool repeat = assembly.seen.add_range(segment.range) == 0;
    assembly.captured.add_range({*begin, *begin + arrival.stored.get_size()});
    assembly.transmissions.push_back({segment, repeat, compute_position(other_start, arrival.ack)});
  }

  add_progress(assembly, start, other);

  // Backwards, so that the first copy of a byte is the one that stays.
  assembly.bytes.resize(assembly.captured.get_extent());
  for (const StoredSegment& arrival : std::views::reverse(arrivals_)) {
    const ByteView payload = ByteView{store_}.subspan(arrival.stored.begin, arrival.stored.get_size());
    if (const auto begin = find_position(arrival); begin && !payload.empty()) {
      std::copy(payload.begin(), payload.end(), ByteSpan{assembly.bytes}.subspan(*begin).data());
    }
  }
  return assembly;
}

}  // namespace pqshake::capture
