#pragma once

#include <string>
#include <utility>

#include "backend/quic/simulation.h"
#include "model/cell.h"

namespace pqshake::quic {

inline constexpr Duration test_rtt = std::chrono::milliseconds{100};

/// Its CPU profile makes every turn take 1 µs, so that times are exact.
inline Cell make_test_cell(std::string group = "X25519MLKEM768", std::string cert = "ed25519", int chain = 1) {
  Cell cell{.handshake = {.shares = {std::move(group)}, .cert = std::move(cert), .chain = chain},
            .path = {.rtt = test_rtt},
            .transport = Transport::quic,
            .seed = 1};
  for (CpuModel& cpu : cell.cpu.values)
    cpu = {.profile = "test", .turns = TurnCosts(4, {std::chrono::microseconds{1}})};
  return cell;
}

inline Sample simulate_one(const Cell& cell, std::uint32_t index = 0) {
  return Workload{cell}.simulate_sample({.index = index});
}

inline double to_round_trips(Duration time) { return to_ms(time) / to_ms(test_rtt); }

}  // namespace pqshake::quic
