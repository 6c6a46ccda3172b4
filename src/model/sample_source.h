#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "model/records.h"
#include "model/run_control.h"
#include "model/sample.h"

namespace pqshake {

/// What an attempt shows about an external server.
enum class PeerEvidence : std::uint8_t {
  none,
  present,  // It was available after all earlier attempts, so their failures are results.
  absent,   // It seems to have stopped: call `SampleSource::check_peer` now.
};

/// A finished attempt, classified by `classify_sample`.
struct SampleRecord {
  Sample sample;
  SampleFacts facts;
  PeerEvidence peer_evidence = PeerEvidence::none;
};

/// Takes the attempts that have finished since the last call, superseded ones too.
using SampleReceiver = std::function<RunControl(std::vector<SampleRecord>)>;

/// Produces the samples of a list of cells, which it gets at construction. `workflow::run_campaign` stores them and
/// reports progress.
class SampleSource {
 public:
  virtual ~SampleSource() = default;

  /// Libraries, kernel settings and peers, for the session record. The campaign adds the host.
  [[nodiscard]] virtual Environment describe_environment() const = 0;
  /// Whether it makes one connection at a time, on the wall clock.
  [[nodiscard]] virtual bool is_serial() const = 0;

  /// Measures `blocks` in an order of its choice. It calls `receiver` on the calling thread, about twice a second or
  /// more, even with no records, and obeys the result. Exceptions from `receiver` propagate.
  virtual void measure_blocks(std::span<const Block> blocks, const SampleReceiver& receiver) = 0;

  /// A failure is a result only if the server was running. The campaign holds failures back until there is evidence
  /// of that, and calls `check_peer` when it holds this many. 0: the server cannot stop, so nothing is held back.
  [[nodiscard]] virtual std::size_t get_max_unconfirmed_count() const { return 0; }
  /// Returns an error message if the server has stopped. It is called after `measure_blocks`, or from a call of the
  /// receiver that has records.
  [[nodiscard]] virtual std::optional<std::string> check_peer() { return std::nullopt; }
};

}  // namespace pqshake
