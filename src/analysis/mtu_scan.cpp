#include "analysis/mtu_scan.h"

#include <algorithm>
#include <array>
#include <format>
#include <ranges>

#include "base/error.h"
#include "capture/names.h"

namespace pqshake::analysis {
namespace {

using capture::Flight;
using capture::FlightKind;

// The longest and the shortest ECDSA signature each have probability 1/4, so six trials usually produce one.
constexpr unsigned trials_per_signature_length = 6;
constexpr int max_trials_per_mtu = 1000;

struct SignatureLength {
  int actual = 0;
  int longest = 0;
  int shortest = 0;
};

// DER gives each of ECDSA's two integers one more byte if its top bit is set. A few signatures in a thousand are
// shorter still, by a leading zero byte; those are left out.
SignatureLength get_signature_length(const Flight& flight) {
  const protocol::Message* verify = flight.find_message(protocol::MessageType::certificate_verify);
  const protocol::MessageItem* signature = verify ? verify->find_item(protocol::MessageItem::Kind::signature) : nullptr;
  if (signature == nullptr) return {};
  const auto actual = static_cast<int>(signature->bytes);
  constexpr std::array<std::pair<std::uint16_t, int>, 4> ecdsa{
      {{0x0403, 72}, {0x0503, 104}, {0x0603, 139}, {0x081a, 72}}};
  const auto* found = std::ranges::find(ecdsa, verify->facts.signature_scheme, &std::pair<std::uint16_t, int>::first);
  if (found == ecdsa.end()) return {actual, actual, actual};
  return {actual, found->second, found->second - 2};
}

bool is_flight_complete(const Flight& flight) {
  return flight.ended && flight.missing_bytes == 0 && flight.kind != FlightKind::alert;
}

/// Unlike the UDP payload of a QUIC flight, this does not depend on the MTU.
int count_tls_bytes(const Flight& flight) {
  return static_cast<int>(flight.quic ? flight.quic->bytes.crypto : flight.range.get_size());
}

FlightFit make_flight_fit(const Flight& flight) {
  const protocol::Message* hello = flight.find_message(protocol::MessageType::client_hello);
  return {.flight = flight.kind,
          .bytes = count_tls_bytes(flight),
          .segments = static_cast<int>(flight.wire.size()),
          .extra_round_trips = flight.waits.value_or(0),
          .headroom = static_cast<int>(flight.get_headroom()),
          .hello_segments = hello ? static_cast<int>(flight.count_carriers(flight.wire, *hello)) : 0};
}

}  // namespace

int predict_segments(std::span<const std::size_t> writes, std::size_t capacity, int window) {
  int segments = 0;
  std::size_t waiting = 0;
  for (std::size_t left : writes) {
    for (; left > 0 && segments < window; ++segments) left -= std::min(left, capacity);
    waiting += left;
  }
  return segments + static_cast<int>((waiting + capacity - 1) / capacity);
}

bool MtuScan::ScanPoint::is_different_from(const ScanPoint& other) const {
  const auto get_shape = [](const ScanPoint& scan_point) {
    const FlightFit known = scan_point.fit.value_or(FlightFit{});
    return std::tuple{scan_point.completes, known.segments, known.extra_round_trips};
  };
  return get_shape(*this) != get_shape(other);
}

std::map<int, unsigned> MtuScan::get_pending_trials() const {
  if (series_.empty()) return {{range_.min, 1}, {range_.max, 1}};
  std::map<int, unsigned> trials;
  for (const auto& [key, series] : series_) {
    const auto request_trials = [&](int mtu) {
      if (trial_counts_.contains(mtu) && trial_counts_.at(mtu) > max_trials_per_mtu) {
        throw Error{std::format("no handshake of {} at MTU {} was usable: is the host overloaded?",
                                trial_counts_.at(mtu), mtu)};
      }
      trials[mtu] = std::max(trials[mtu], get_length_variation(key.flight) > 0 ? trials_per_signature_length : 1);
    };
    const std::pair<const int, std::optional<ScanPoint>>* below = nullptr;
    for (const auto& point : series.points) {
      const auto& [mtu, scan_point] = point;
      if (!scan_point) {
        request_trials(mtu);
      } else if (below && below->second && below->first + 1 < mtu && scan_point->is_different_from(*below->second)) {
        request_trials((below->first + mtu) / 2);
      }
      below = &point;
    }
  }
  return trials;
}

bool MtuScan::record_handshake(const HandshakeAnatomy& anatomy) {
  const int mtu = anatomy.cell.tcp.mtu;
  const bool completes = anatomy.status == Status::ok;
  ++trial_counts_[mtu];
  if (completes && anatomy.has_timer_transmission && !anatomy.cell.path.path_mtu) return false;
  for (const Flight& flight : anatomy.connection.flights) {
    const bool in_scope =
        scope_ == Scope::all_flights || flight.find_message(protocol::MessageType::client_hello) != nullptr;
    if (in_scope && is_flight_complete(flight)) record_flight(anatomy, flight);
  }
  if (series_.empty()) create_series({FlightKind::client_hello, SignatureCase::longest}, {}, 0, 0);
  for (auto& [key, series] : series_) {
    const Flight* flight = anatomy.connection.find_flight(key.flight);
    if (flight == nullptr || !is_flight_complete(*flight)) series.points[mtu] = ScanPoint{completes};
    // The amplification limit jumps where the hello gains a datagram, which the bisection of one flight could miss.
    if (anatomy.cell.transport == Transport::quic) series.points.try_emplace(mtu);
  }
  return true;
}

void MtuScan::record_flight(const HandshakeAnatomy& anatomy, const Flight& flight) {
  const SignatureLength length = get_signature_length(flight);
  const FlightFit fit = make_flight_fit(flight);
  for (const SignatureCase signature : {SignatureCase::longest, SignatureCase::shortest}) {
    if (signature == SignatureCase::shortest && length.shortest == length.longest) continue;
    const SeriesKey key{flight.kind, signature};
    const int growth = (signature == SignatureCase::longest ? length.longest : length.shortest) - length.actual;
    if (!series_.contains(key) || series_[key].bytes == 0)
      create_series(key, flight, growth, anatomy.cell.tcp.initcwnd);
    if (series_[key].bytes != fit.bytes + growth) {
      throw Error{
          std::format("the {} varies in length ({} and {} bytes) within no known bounds, so it has no exact thresholds",
                      get_title(flight.kind), series_[key].bytes, fit.bytes + growth)};
    }
    if (growth == 0) series_[key].points[anatomy.cell.tcp.mtu] = ScanPoint{anatomy.status == Status::ok, fit};
  }
}

void MtuScan::create_series(SeriesKey key, const Flight& flight, int growth, int window) {
  ScanSeries& series = series_[key];
  series.bytes = count_tls_bytes(flight) + growth;
  series.points.try_emplace(range_.min);
  series.points.try_emplace(range_.max);
  if (flight.writes.empty()) return;
  std::vector<std::size_t> writes = flight.writes;
  writes.back() = std::max(1, static_cast<int>(writes.back()) + growth);
  const std::size_t headers = flight.wire.back().get_ip_bytes() - flight.wire.back().range.get_size();
  int below = predict_segments(writes, range_.min - headers, window);
  for (int mtu = range_.min + 1; mtu <= range_.max; ++mtu) {
    const int segments = predict_segments(writes, mtu - headers, window);
    if (std::exchange(below, segments) == segments) continue;
    series.points.try_emplace(mtu - 1);
    series.points.try_emplace(mtu);
  }
}

std::vector<Threshold> MtuScan::find_steps(const ScanSeries& series) {
  std::vector<Threshold> found;
  std::optional<FlightFit> below;
  for (const auto& [mtu, scan_point] : series.points) {
    const std::optional<FlightFit>& fit = scan_point.value().fit;
    if (below && fit && ScanPoint{.fit = fit}.is_different_from({.fit = below})) {
      found.push_back({fit->flight, mtu, std::nullopt, fit->segments, below->segments, fit->extra_round_trips,
                       below->extra_round_trips});
    }
    below = fit;
  }
  return found;
}

std::vector<Threshold> MtuScan::find_thresholds() const {
  std::vector<Threshold> all;
  for (const auto& [key, series] : series_) {
    if (key.signature != SignatureCase::longest) continue;
    const auto shortest = series_.find({key.flight, SignatureCase::shortest});
    const std::vector<Threshold> shortest_steps =
        shortest == series_.end() ? std::vector<Threshold>{} : find_steps(shortest->second);
    for (Threshold threshold : find_steps(series)) {
      if (shortest != series_.end()) threshold.shortest_signature_mtu = range_.min;
      for (const Threshold& step : shortest_steps) {
        if (threshold.segments > threshold.segments_below ||
            threshold.extra_round_trips > threshold.extra_round_trips_below) {
          threshold.shortest_signature_mtu.reset();  // The larger MTU costs more: no signature makes a smaller suffice.
          break;
        }
        const bool same_step =
            step.segments_below > threshold.segments || step.extra_round_trips_below > threshold.extra_round_trips;
        if (step.mtu <= threshold.mtu && same_step) threshold.shortest_signature_mtu = step.mtu;
      }
      all.push_back(threshold);
    }
  }
  return all;
}

std::vector<MtuRange> MtuScan::find_failing_ranges() const {
  // The server's longest signature decides what always completes; without a server flight, the hello does.
  const auto server = series_.find({FlightKind::server, SignatureCase::longest});
  std::vector<MtuRange> ranges;
  bool open = false;
  for (const auto& [mtu, scan_point] : (server != series_.end() ? server : series_.begin())->second.points) {
    if (!scan_point.value().completes) (open ? ranges.back() : ranges.emplace_back(mtu, mtu)).max = mtu;
    open = !scan_point.value().completes;
  }
  return ranges;
}

std::vector<FlightFit> MtuScan::get_flight_fits() const {
  std::vector<FlightFit> found;
  for (const auto& [key, series] : series_) {
    const auto scan_points = series.points | std::views::values | std::views::reverse;
    const auto last_complete =
        std::ranges::find_if(scan_points, [](const auto& scan_point) { return scan_point.value().fit.has_value(); });
    if (key.signature != SignatureCase::longest || last_complete == scan_points.end()) continue;
    found.push_back(*(*last_complete)->fit);
    found.back().min_bytes = series.bytes - get_length_variation(key.flight);
  }
  return found;
}

int MtuScan::get_length_variation(FlightKind flight) const {
  const auto shortest = series_.find({flight, SignatureCase::shortest});
  return shortest == series_.end() ? 0 : series_.at({flight, SignatureCase::longest}).bytes - shortest->second.bytes;
}

}  // namespace pqshake::analysis
