#pragma once

#include <span>

#include "workflow/probe_connector.h"

namespace pqshake::workflow {

/// One kind of ClientHello, and where its results go.
struct TrialSeries {
  ConnectionSpec spec;
  analysis::TrialCounts* counts = nullptr;
  bool is_control_candidate = false;
  bool has_completed = false;  // Also in a batch that was discarded.
  OptionalResult last_success;
};

/// Runs `repeat_count` connections of each series in random order, so that neither a connection limit nor round-robin
/// balancing correlates with the ClientHello. The first failure among concurrent connections discards that batch;
/// from then on connections run one at a time, and one or two control connections follow each failure.
void run_trials(ProbeConnector& connector, std::span<TrialSeries> series, int repeat_count,
                analysis::ProbeFindings& findings);

/// Runs one connection of each series without controls: concurrently if earlier hellos timed out, so that the timeouts
/// overlap. Use it only for results that the diagnosis does not depend on.
void run_each_once(ProbeConnector& connector, std::span<TrialSeries> series, analysis::ProbeFindings& findings);

}  // namespace pqshake::workflow
