#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "base/units.h"
#include "model/cell.h"
#include "model/trace.h"

namespace pqshake {

enum class Status : std::uint8_t { ok, timeout, failed };

/// Consecutive samples of one batch of one cell.
struct Block {
  std::uint32_t cell = 0;
  std::uint32_t batch = 0;
  std::uint32_t first = 0;  // Samples are numbered through the whole cell, from 0.
  std::uint32_t count = 0;
};

/// What a packet sniffer and a key log would hold. Never stored.
struct Capture {
  std::vector<ByteBuffer> packets;  // Whole IP packets as sent, one for each of the trace's.
  std::string key_log;
};

/// One attempt at one handshake. Times run from just before connect().
struct Sample {
  std::uint32_t cell = 0;
  std::uint32_t batch = 0;
  std::uint32_t index = 0;
  std::uint32_t attempt = 0;
  bool disturbed = false;   // The host held this attempt up.
  bool superseded = false;  // Another attempt, with the same losses, takes its place.

  Status status = Status::ok;
  std::string reason;  // Why it failed or what it was waiting for.
  Duration total{};    // To the cell's `until`; else to the deadline or the failure.
  std::optional<Duration> connected;
  std::optional<Duration> client_done;
  std::optional<Duration> server_done;
  std::optional<Duration> first_byte;
  std::optional<Duration> last_byte;
  PerSide<Duration> cpu;         // As modelled, if the cell models it.
  bool is_time_unknown = false;  // Set when reading: the host disturbed it, and it could not be run again.
  Duration lag{};                // Waiting for the host that the endpoint clocks could not take out.

  std::string negotiated_group;  // Empty if the server used no key share.
  bool resumed = false;
  bool hello_retry = false;

  std::string disturbance;  // The name of a `DisturbanceReason`, if `disturbed`. Empty in format 1.

  Trace trace;
  Capture capture;  // Empty unless asked for.
};

/// What a trace adds up to in one direction.
struct Traffic {
  std::int64_t payload_bytes = 0;  // Each byte of the stream once.
  std::int64_t ip_bytes = 0;
  std::int64_t packets = 0;
  std::int64_t drops = 0;
  std::int64_t retransmits = 0;
};

[[nodiscard]] PerDirection<Traffic> count_traffic(const Trace& trace);

}  // namespace pqshake
