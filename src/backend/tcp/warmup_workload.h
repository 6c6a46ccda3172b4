#pragma once

#include "backend/tcp/workload.h"

namespace pqshake::tcp {

/// A cell's handshake between the same hosts, without delays: no RTT, no CPU model and no Nagle's algorithm.
struct WarmupWorkload {
  explicit WarmupWorkload(const Workload& measured)
      : cell{.handshake = measured.cell.handshake, .tcp = measured.cell.tcp, .timeout = std::chrono::milliseconds{50}},
        workload{cell, measured.handshake, measured.key, measured.kernel_cost} {
    cell.tcp.nodelay = true;
  }
  WarmupWorkload(const WarmupWorkload&) = delete;
  WarmupWorkload& operator=(const WarmupWorkload&) = delete;

  Cell cell;
  Workload workload;
};

}  // namespace pqshake::tcp
