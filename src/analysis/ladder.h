#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/critical_path.h"

namespace pqshake::analysis {

/// One packet of a ladder diagram.
struct Arrow {
  Direction direction = Direction::up;
  std::uint32_t index = 0;  // Among the packets that its host sent, from 0. Unset for what a hop sent.
  Duration sent{};
  std::optional<Duration> arrived;
  Fate fate = Fate::delivered;
  std::uint32_t payload_bytes = 0;
  std::uint32_t ip_bytes = 0;
  std::string carries;      // "ServerHello 2/2, ChangeCipherSpec, EncryptedExtensions", "SYN-ACK", "ACK".
  std::string abbreviated;  // "ServerHello 2/2, CCS, EE".
  std::string kind;         // The same for packets that carry pieces of the same thing: "ServerHello", "ACK".
  bool retransmission = false;
  bool from_hop = false;
  std::optional<Cause> recovery;
  bool critical = false;
};

/// One arrow for each of the trace's packets, in its order. None if the path has no evidence.
[[nodiscard]] std::vector<Arrow> make_ladder_arrows(const Trace& trace, const CriticalPath& path);

[[nodiscard]] std::string_view get_key(Fate fate);
[[nodiscard]] std::string_view get_title(Fate fate);
[[nodiscard]] std::string_view get_key(Direction direction);
[[nodiscard]] std::string_view get_key(TraceCoverage evidence);

}  // namespace pqshake::analysis
