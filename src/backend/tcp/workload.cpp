#include "backend/tcp/workload.h"

#include <algorithm>
#include <map>

#include "model/settings.h"
#include "os/tcp_settings.h"
#include "tls/in_memory.h"

namespace pqshake::tcp {
namespace {

using namespace std::chrono_literals;

// TCP's earliest timer, the loss probe, can fire 2 ms after an ACK was due.
constexpr Duration max_inline_turn_time = 2ms;
// Initial estimates of the kernel's time. `SampleCosts` replaces them with measurements.
constexpr Duration socket_cost = 40us;
constexpr Duration packet_cost = 4us;
// An upper bound for encrypting or decrypting a byte, so that a long response is not classified as a slow turn.
constexpr Duration byte_cost = 2ns;
// Bound the start-up time of a plan with many or costly handshakes.
constexpr int max_timing_rounds = 3;
constexpr Duration max_timing_time = 20ms;

/// Kept for the life of the process: checking, estimating and running a plan all need it.
const PreparedHandshake& get_prepared_handshake(const HandshakeSpec& spec) {
  static auto& cache = *new std::map<HandshakeSpec, PreparedHandshake>;  // Never destroyed: OpenSSL may have shut down.
  return cache.try_emplace(spec, spec).first->second;
}

Duration estimate_kernel_cost(const Cell& cell, const PreparedHandshake& handshake) {
  constexpr int base_packet_count = 8;
  const std::int64_t segment_count = handshake.byte_count / cell.tcp.mtu;
  return socket_cost + packet_cost * (base_packet_count + 2 * segment_count);
}

}  // namespace

PreparedHandshake::PreparedHandshake(const HandshakeSpec& spec)
    : pairing{spec}, transfer_cost{byte_cost * spec.response_bytes} {
  tls::Session client = pairing.create_client_session();
  tls::Session server = pairing.create_server_session();
  turns = tls::run_handshake_in_memory(client, server);
  byte_count = client.get_sent_messages().back().end + server.get_sent_messages().back().end;
  // The first rounds are cold, so keep the fastest of a few.
  for (int round = 1; round < max_timing_rounds && sum_costs(turns) * round < max_timing_time; ++round) {
    if (auto next = pairing.measure_turns(); sum_costs(next) < sum_costs(turns)) turns = std::move(next);
  }
  cost = sum_costs(turns);
}

bool PreparedHandshake::is_slow_turn(Side side, std::size_t turn) const {
  return turn < turns[side].size() && turns[side][turn].total > max_inline_turn_time + transfer_cost;
}

std::vector<Workload> prepare_workloads(std::span<const Cell> cells, bool should_capture) {
  std::vector<Workload> workloads;
  workloads.reserve(cells.size());
  for (const Cell& cell : cells) {
    os::check_kernel_supports(cell.tcp);
    const PreparedHandshake& handshake = get_prepared_handshake(cell.handshake);
    workloads.push_back({cell, handshake, get_stream_key(cell), estimate_kernel_cost(cell, handshake),
                         cell.crypto == CryptoMode::replay && !should_capture});
  }
  return workloads;
}

}  // namespace pqshake::tcp
