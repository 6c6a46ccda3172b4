#pragma once

#include <algorithm>
#include <map>
#include <span>
#include <string>

#include "analysis/critical_path.h"
#include "backend/tcp/engine.h"
#include "model/blocks.h"

namespace pqshake {

/// Packets sent to recover from losses, by two witnesses.
struct RecoveryCounts {
  using Counts = std::map<std::string, std::int64_t>;

  Counts explained;
  Counts kernel;  // From TcpExt, which `explain` never reads.
};

/// Runs the cells. Superseded attempts count too, as they do for the kernel.
inline RecoveryCounts count_recoveries(std::span<const Cell> cells) {
  using analysis::Cause;
  std::map<Cause, std::int64_t> sent;
  std::int64_t syn_timeouts = 0;
  auto counters = tcp::run_job({cells, list_all_blocks(cells), {}}, [&](const std::vector<Sample>& samples) {
    for (const Sample& sample : samples) {
      const auto roles = analysis::trace_critical_path(sample, cells[sample.cell]).packets;
      for (std::size_t i = 0; i < roles.size(); ++i) {
        if (roles[i].recovery) ++sent[*roles[i].recovery];
        // The other repeated SYN-ACKs answer a repeated SYN.
        if (roles[i].recovery == Cause::syn_timer && sample.trace.packets[i].trigger == Trigger::timer) ++syn_timeouts;
      }
    }
    return RunControl::proceed;
  });
  return {.explained = {{"syn", sent[Cause::syn_timer]},
                        {"probe", sent[Cause::tail_loss_probe]},
                        {"fast", sent[Cause::fast_retransmit]},
                        {"rto", sent[Cause::rto]}},
          .kernel = {{"syn", counters["TCPSynRetrans"]},
                     {"probe", counters["TCPLossProbes"]},
                     {"fast", counters["TCPFastRetrans"]},
                     {"rto", counters["TCPTimeouts"] - syn_timeouts + counters["TCPSlowStartRetrans"]}}};
}

}  // namespace pqshake
