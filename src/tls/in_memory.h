#pragma once

#include <vector>

#include "base/bytes.h"
#include "base/error.h"
#include "model/cell.h"
#include "tls/session.h"

namespace pqshake::tls {

/// Keeps what a session writes.
struct Recorder final : Observer {
  void on_write(ByteView more) override { bytes.insert(bytes.end(), more.begin(), more.end()); }
  void on_milestone(Milestone /*milestone*/) override {}

  ByteBuffer bytes;
};

/// One side's turn as this host ran it, in processor time from its start.
struct TimedTurn {
  std::vector<Duration> outputs;  // Its writes and milestones.
  Duration total{};

  [[nodiscard]] TurnCost get_cost() const {
    const Duration lead = outputs.empty() ? total : outputs.front();
    return {lead, total - lead};
  }
};

using TimedTurns = std::vector<TimedTurn>;

[[nodiscard]] Duration sum_costs(const PerSide<TimedTurns>& turns);

/// A session failed in `run_handshake_in_memory`.
struct HandshakeError : Error {
  HandshakeError(const std::string& message, FailureKind failure_kind) : Error{message}, kind{failure_kind} {}

  FailureKind kind;
};

/// Hands each side's flights to the other until neither has more to say, and returns the processor time of their
/// turns. Throws `Error` unless both end up done.
PerSide<TimedTurns> run_handshake_in_memory(Session& client, Session& server);

}  // namespace pqshake::tls
