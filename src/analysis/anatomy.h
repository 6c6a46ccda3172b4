#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/round_trip_budget.h"
#include "capture/connection.h"
#include "model/cell.h"
#include "model/sample.h"

namespace pqshake::analysis {

struct TimedPacket {
  Duration time;
  ByteBuffer ip_packet;
};

/// One measured handshake, dissected from its packets.
struct HandshakeAnatomy {
  Cell cell;
  Status status = Status::ok;
  std::string reason;  // Why it did not complete.
  capture::CapturedHandshake connection;
  bool has_timer_transmission = false;    // A kernel timer sent data, so the segments may not be the usual ones.
  std::optional<RoundTripBudget> budget;  // `dissect_sample` leaves it empty.
  std::vector<TimedPacket> packets;
  std::string key_log;
  std::vector<HandshakeAnatomy> other_hellos;  // The same cell with the larger hellos that real clients send.
};

/// Needs the sample's capture. Frames are numbered from `first_frame`. Throws `Error` if no ClientHello was sent.
[[nodiscard]] HandshakeAnatomy dissect_sample(const Cell& cell, Sample sample, std::uint64_t first_frame = 1);

/// Counts the round trips that `side` waited for its peer while sending `bytes` of its stream.
[[nodiscard]] int count_ack_waits(const Trace& trace, Side side, Range bytes);

}  // namespace pqshake::analysis
