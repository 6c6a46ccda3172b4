#pragma once

#include "backend/quic/endpoint.h"
#include "backend/quic/prepared_handshake.h"
#include "base/random.h"
#include "model/cell.h"
#include "model/sample.h"
#include "model/schedule.h"

namespace pqshake::quic {

/// A cell, ready to run. Any number of threads may use one at once.
class Workload {
 public:
  /// `cell` must outlive it. Throws `InputError` if the cell cannot work.
  explicit Workload(const Cell& cell);

  /// Runs one connection in virtual time. With `captures`, it fills in the sample's `capture`.
  [[nodiscard]] Sample simulate_sample(const Assignment& assignment, bool captures = false) const;

 private:
  class Simulation;

  const Cell& cell_;
  const PreparedHandshake& handshake_;
  RandomKey stream_key_;
  EndpointOptions options_;
  ByteBuffer token_;
};

}  // namespace pqshake::quic
