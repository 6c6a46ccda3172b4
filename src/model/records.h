#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "model/plan.h"
#include "model/sample.h"
#include "model/settings.h"
#include "model/shard.h"

// What a results file holds. docs/results.md has the tables.

namespace pqshake {

/// Where the handshakes ran.
enum class RunKind : std::uint8_t {
  emulated,  // Our endpoints over our link.
  target,    // Our client over a real network.
  exec,      // The user's programs over our link.
};

/// What a file was made to measure.
struct RunHeader {
  Plan plan;
  Shard shard;
  RunKind source = RunKind::emulated;
  std::string peer;  // The target's address, or the programs' command lines.
};

/// The `peer` of an `exec` file, without credentials.
[[nodiscard]] std::string describe_programs(std::string_view client_command, std::string_view server_command);

using Environment = std::vector<std::pair<std::string, std::string>>;

/// One invocation of a command that added to the file.
struct RunSession {
  std::string host;
  std::string command_line;
  Environment environment;
  bool serial = false;
  // The writer fills in the rest.
  std::string started;  // UTC, ISO 8601.
  Duration wall{};
  bool ended = false;  // If not, it was cut short and lost the samples in flight, or is still running.
};

/// A formal cell measured again, with a seed of its own. Its samples are kept apart from the formal ones.
struct Recheck {
  Cell cell;
  std::uint32_t of_cell = 0;
  std::optional<std::uint32_t> of_batch;  // The outlier batch. Empty: the whole cell.
  bool operator==(const Recheck&) const = default;
};

/// The columns of a sample that only some sources can know. An empty one is NULL.
struct SampleFacts {
  PerSide<std::optional<Duration>> cpu;
  std::optional<Duration> lag;
  std::optional<bool> resumed;
  std::optional<bool> hello_retry;
  PerDirection<std::optional<std::int64_t>> payload_bytes;
  PerDirection<std::optional<std::int64_t>> ip_bytes;
  PerDirection<std::optional<std::int64_t>> packets;
  PerDirection<std::optional<std::int64_t>> drops;
  std::optional<std::int64_t> retransmits;
  std::optional<std::int64_t> exit_status;  // Of the user's client.
  bool operator==(const SampleFacts&) const = default;
};

/// All that the engine knows of its own sample.
[[nodiscard]] SampleFacts get_sample_facts(const Sample& sample);

/// Times are stored to the microsecond.
struct StoredSample {
  std::int64_t id = 0;
  std::uint32_t session = 0;
  Sample sample;
  SampleFacts facts;
};

/// Whether the setting had a say in samples from `source`.
[[nodiscard]] bool applies_to(const Setting& setting, RunKind source);

/// `get_setting_fields`, with NULL for those that do not apply.
[[nodiscard]] std::vector<NamedField> get_cell_fields(const Cell& cell, RunKind source);

}  // namespace pqshake
