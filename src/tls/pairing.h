#pragma once

#include <memory>
#include <optional>
#include <string>

#include "model/cell.h"
#include "tls/in_memory.h"

namespace pqshake::tls {

/// A client and a server that are set up for one kind of handshake. Any number of threads may use one at once.
class Pairing {
 public:
  /// Throws `InputError`, naming the cause, if the two could not complete a handshake.
  explicit Pairing(const HandshakeSpec& spec);

  /// Work done here is not timed: a resuming client gets its fresh ticket.
  [[nodiscard]] Session create_client_session(KeyLogging key_log = KeyLogging::discard) const;
  [[nodiscard]] Session create_server_session() const;

  /// How a finished client's handshake differs from the one asked for, if it does.
  [[nodiscard]] std::optional<std::string> describe_mismatch(const Session& client) const;

  /// Runs one whole exchange in memory, and returns the processor time of each side's turns.
  PerSide<TimedTurns> measure_turns() const;

 private:
  struct State;
  std::shared_ptr<State> state_;  // Shared by all pairings of one spec.
};

}  // namespace pqshake::tls
