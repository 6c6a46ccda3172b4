#pragma once

#include <optional>

#include "model/cell.h"
#include "model/sample.h"

namespace pqshake::analysis {

/// The round trips of a lossless handshake, and how far it is from one more.
struct RoundTripBudget {
  /// Until both sides have sent Finished. They include TCP's own, each retry and every wait for the peer.
  int round_trips = 0;
  /// By how many bytes a side's message can grow without another round trip. For the server that is its Certificate,
  /// or without one its ServerHello. For the client it is its ClientHello or its Certificate, whichever has less room.
  /// Empty if unknown: packets were dropped, or the model of the sender does not reproduce the sample.
  PerSide<std::optional<int>> spare_bytes;
  bool operator==(const RoundTripBudget&) const = default;
};

/// The MSS that a host with this MTU announces.
[[nodiscard]] int compute_mss(int mtu, IpVersion ip);

/// `sample` needs its trace, and the path of `make_wire_cell`. Empty if it did not complete.
[[nodiscard]] std::optional<RoundTripBudget> compute_round_trip_budget(const Sample& sample, const Cell& cell);

/// The budget that the messages of `sample` would have at another MSS. Empty if the spare bytes of `sample` are
/// unknown. QUIC keeps its datagram size, so its budget is the same, or empty if that size exceeds the path's MTU.
[[nodiscard]] std::optional<RoundTripBudget> predict_round_trip_budget(const Sample& sample, const Cell& cell, int mss);

/// The budget with more round trips, or for equal round trips the lesser spare bytes of each side.
[[nodiscard]] RoundTripBudget select_tighter_budget(const RoundTripBudget& one, const RoundTripBudget& other);

}  // namespace pqshake::analysis
