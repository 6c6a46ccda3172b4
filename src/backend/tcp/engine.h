#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "model/cell.h"
#include "model/run_control.h"
#include "model/sample.h"

namespace pqshake::tcp {

struct EngineOptions {
  unsigned jobs = 0;     // Workers. 0: one for each core that the process may use.
  bool serial = false;   // One connection at a time, on the wall clock.
  bool capture = false;  // Fill in each sample's `capture`.
};

struct Job {
  std::span<const Cell> cells;
  std::vector<Block> blocks;  // In any order: the engine interleaves them.
  EngineOptions options;
};

/// Gets the samples that have finished, superseded ones too, on the caller's thread. It is called about ten times
/// a second, even with none. If it throws, the run is abandoned.
using Receiver = std::function<RunControl(std::vector<Sample>)>;

/// Both hosts' TcpExt counters, summed over the run.
using KernelCounters = std::map<std::string, std::int64_t, std::less<>>;

/// Measures the blocks. Without root the process must have no other thread at its first call: it enters a user
/// namespace. Throws `Error`, with the remedy, where namespaces are refused.
KernelCounters run_job(const Job& job, const Receiver& receiver);

/// Throws what `run` would throw before its first sample: `InputError` for a cell that cannot work on this host.
void check_cells(std::span<const Cell> cells);

/// About how long `run_job` would take under the host's present load. For a long job it runs a pilot of about 2 s,
/// under the same condition on threads. Where namespaces are refused, it assumes an idle host.
[[nodiscard]] Duration estimate_duration(const Job& job);

}  // namespace pqshake::tcp
