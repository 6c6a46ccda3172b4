#pragma once

#include <chrono>
#include <cstdint>
#include <span>
#include <vector>

#include "base/random.h"
#include "model/cell.h"
#include "tls/pairing.h"

namespace pqshake::tcp {

/// A kind of handshake, ready to run, and what it costs this host.
struct PreparedHandshake {
  explicit PreparedHandshake(const HandshakeSpec& spec);

  /// Whether the turn must run on the background thread, because it would delay its own connection's ACKs.
  [[nodiscard]] bool is_slow_turn(Side side, std::size_t turn) const;

  /// A costlier handshake spends little of its time on cache misses.
  [[nodiscard]] bool benefits_from_warmup() const { return cost < std::chrono::milliseconds{10}; }

  tls::Pairing pairing;
  PerSide<tls::TimedTurns> turns;
  Duration cost{};              // Of all turns.
  Duration transfer_cost{};     // The part of `cost` that the response causes.
  std::int64_t byte_count = 0;  // In both directions.
};

/// A cell, ready to run.
struct Workload {
  /// The worker's time in TLS for one sample, with warm caches.
  [[nodiscard]] Duration get_tls_cost() const { return is_replayed ? Duration{} : handshake.cost; }
  [[nodiscard]] Duration estimate_worker_time() const { return get_tls_cost() + 2 * kernel_cost; }

  const Cell& cell;
  const PreparedHandshake& handshake;
  RandomKey key;
  Duration kernel_cost{};  // An estimate for one sample's system calls and packets.
  bool is_replayed = false;
};

/// Throws `InputError` for a cell that cannot work on this host. A capture needs real bytes and keys, so with
/// `should_capture` no cell is replayed.
[[nodiscard]] std::vector<Workload> prepare_workloads(std::span<const Cell> cells, bool should_capture);

}  // namespace pqshake::tcp
