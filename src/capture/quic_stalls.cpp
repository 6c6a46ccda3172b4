#include "capture/quic_stalls.h"

#include <algorithm>
#include <vector>

#include "capture/quic_completion.h"

namespace pqshake::capture {
namespace {

using protocol::quic_amplification_factor;

// Below this, the time to compute hides the round trip, and only the order of the datagrams is evidence.
constexpr Duration min_measurable_rtt = std::chrono::milliseconds{5};

/// Follows the two byte counts of RFC 9000, section 8.1. Near the client, a capture shows the client's datagrams up to
/// a round trip before the server acts on them, so any earlier total may be the one that limits the server.
class StallDetector {
 public:
  StallDetector(const QuicLog& log, const Flight& flight)
      : log_{log},
        flight_{flight},
        rtt_{measure_response_time(log, Side::server).value_or(Duration{}) +
             measure_response_time(log, Side::client).value_or(Duration{})},
        is_validated_{log.details.has_retry} {}

  QuicStalls find_stalls() && {
    for (const LoggedDatagram& datagram : log_.datagrams) {
      if (flight_index_ == flight_.frames.size()) break;
      datagram.from == Side::client ? add_client_datagram(datagram) : add_server_datagram(datagram);
    }
    // A client that has sent a Handshake packet has lifted the limit, if that packet arrived.
    if (!flight_.ended && !stalls_.amplification && !log_.has_packet(Side::client, QuicHeader::Type::handshake)) {
      const auto total = find_limiting_total(protocol::quic_min_datagram_bytes);
      if (total && log_.details.token_bytes == 0) stalls_.amplification = QuicStall{sent_bytes_, *total};
    }
    if (stalls_.amplification) first_total_ = stalls_.amplification->received_bytes;
    if (stalls_.amplification || (!log_.details.has_retry && log_.details.token_bytes == 0))
      stalls_.budget = AmplificationBudget{quic_amplification_factor * first_total_, sent_bytes_};
    return stalls_;
  }

 private:
  void add_client_datagram(const LoggedDatagram& datagram) {
    received_bytes_ += datagram.get_size();
    has_client_datagram_ = true;
    is_validated_ |= datagram.find_packet(QuicHeader::Type::handshake) != nullptr;
    if (!is_validated_) totals_.push_back(received_bytes_);
  }

  void add_server_datagram(const LoggedDatagram& datagram) {
    if (datagram.segment.frame == flight_.frames[flight_index_].frame) {
      if (flight_index_ == 0) first_total_ = received_bytes_;
      check_pause(datagram);
      ++flight_index_;
    }
    sent_bytes_ += datagram.get_size();
    previous_time_ = datagram.segment.time;
    usable_total_count_ = totals_.size();
    has_client_datagram_ = false;
  }

  void check_pause(const LoggedDatagram& next) {
    if (flight_index_ == 0) return;
    const Duration pause = next.segment.time - previous_time_;
    const bool is_measurable = rtt_ >= min_measurable_rtt;
    if (is_measurable ? pause < rtt_ / 2 : !has_client_datagram_ || log_.details.token_bytes > 0) return;
    const auto total = is_past_limit_ ? std::nullopt : find_limiting_total(next.get_size());
    const std::size_t window_bytes = compute_quic_initial_window(flight_.capacity);
    if (total && *total < received_bytes_) {
      if (!stalls_.amplification) stalls_.amplification = QuicStall{sent_bytes_, *total, pause};
    } else if (is_measurable && !stalls_.window && flight_.repeats.empty() && first_total_ < received_bytes_ &&
               sent_bytes_ + next.get_size() > window_bytes && pause < 2 * rtt_) {
      stalls_.window = QuicStall{.sent_bytes = sent_bytes_, .pause = pause};
    }
    is_past_limit_ = is_validated_;
  }

  /// The client's total that allows what the server has sent, but not `next_bytes` more.
  [[nodiscard]] std::optional<std::size_t> find_limiting_total(std::size_t next_bytes) const {
    const auto usable_end = totals_.begin() + static_cast<std::ptrdiff_t>(usable_total_count_);
    const auto total = std::ranges::lower_bound(totals_.begin(), usable_end, sent_bytes_, {},
                                                [](std::size_t bytes) { return quic_amplification_factor * bytes; });
    // The server had at least what preceded its flight.
    if (total == usable_end || quic_amplification_factor * std::max(*total, first_total_) >= sent_bytes_ + next_bytes)
      return std::nullopt;
    return *total;
  }

  const QuicLog& log_;
  const Flight& flight_;
  Duration rtt_;
  bool is_validated_;
  QuicStalls stalls_;
  std::vector<std::size_t> totals_;     // The client's bytes after each of its datagrams, until it is validated.
  std::size_t usable_total_count_ = 0;  // Those that precede the server's latest datagram.
  std::size_t first_total_ = 0;         // Before the flight began.
  std::size_t received_bytes_ = 0;
  std::size_t sent_bytes_ = 0;
  std::size_t flight_index_ = 0;
  Duration previous_time_{};
  bool has_client_datagram_ = false;  // Since the server's latest.
  bool is_past_limit_ = false;
};

}  // namespace

QuicStalls find_quic_stalls(const QuicLog& log, const Flight& flight) {
  return StallDetector{log, flight}.find_stalls();
}

}  // namespace pqshake::capture
