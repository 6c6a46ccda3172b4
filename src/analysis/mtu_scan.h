#pragma once

#include <compare>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "analysis/anatomy.h"
#include "capture/connection.h"

namespace pqshake::analysis {

/// Both ends included.
struct MtuRange {
  int min = 576;
  int max = 1500;
  bool operator==(const MtuRange&) const = default;
};

/// The segmentation of one flight at one MTU.
struct FlightFit {
  capture::FlightKind flight{};
  int bytes = 0;
  int min_bytes = 0;  // With its shortest signature.
  int segments = 0;
  int extra_round_trips = 0;
  int headroom = 0;
  int hello_segments = 0;  // Those that hold a ClientHello: early data may follow it.
  bool operator==(const FlightFit&) const = default;
};

/// From `mtu` up the flight has `segments`, and just below it `segments_below`.
struct Threshold {
  capture::FlightKind flight{};
  int mtu = 0;
  std::optional<int> shortest_signature_mtu;  // `mtu` for the shortest signature, if the length varies.
  int segments = 0;
  int segments_below = 0;
  int extra_round_trips = 0;
  int extra_round_trips_below = 0;
  bool operator==(const Threshold&) const = default;
};

/// The segments that Linux makes of these writes: each ends one, until the window is full; later ones coalesce.
[[nodiscard]] int predict_segments(std::span<const std::size_t> writes, std::size_t capacity, int window);

/// Decides which MTUs to try, until each change in a flight lies between real handshakes at two adjacent MTUs.
/// Predictions only select the first MTUs. The scan bisects every interval whose two ends differ.
class MtuScan {
 public:
  enum class Scope : std::uint8_t { all_flights, hellos };

  MtuScan(MtuRange range, Scope scope) : range_{range}, scope_{scope} {}

  /// MTU to the number of handshakes to try there. Empty when the scan is done.
  [[nodiscard]] std::map<int, unsigned> get_pending_trials() const;
  /// Returns false if a timer made the handshake unusable. Throws `Error` if a flight's length varies by more than a
  /// known signature explains.
  bool record_handshake(const HandshakeAnatomy& anatomy);

  [[nodiscard]] std::vector<Threshold> find_thresholds() const;
  /// Where the handshake does not complete.
  [[nodiscard]] std::vector<MtuRange> find_failing_ranges() const;
  /// Each flight with its longest signature, at the greatest MTU at which it was sent completely.
  [[nodiscard]] std::vector<FlightFit> get_flight_fits() const;

 private:
  enum class SignatureCase : std::uint8_t { longest, shortest };

  struct ScanPoint {
    bool completes = false;
    std::optional<FlightFit> fit;  // Empty if the flight was not sent completely.

    [[nodiscard]] bool is_different_from(const ScanPoint& other) const;
  };

  /// One flight with one length of signature, as a function of the MTU.
  struct ScanSeries {
    std::map<int, std::optional<ScanPoint>> points;  // Empty: not measured yet.
    int bytes = 0;
  };

  struct SeriesKey {
    capture::FlightKind flight;
    SignatureCase signature;
    auto operator<=>(const SeriesKey&) const = default;
  };

  [[nodiscard]] int get_length_variation(capture::FlightKind flight) const;
  void record_flight(const HandshakeAnatomy& anatomy, const capture::Flight& flight);
  void create_series(SeriesKey key, const capture::Flight& flight, int growth, int window);
  [[nodiscard]] static std::vector<Threshold> find_steps(const ScanSeries& series);

  MtuRange range_;
  Scope scope_;
  std::map<SeriesKey, ScanSeries> series_;
  std::map<int, int> trial_counts_;  // Handshakes at each MTU.
};

}  // namespace pqshake::analysis
