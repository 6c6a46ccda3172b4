#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "capture/connection.h"
#include "capture/dissector.h"

namespace pqshake::analysis {

/// Totals over the handshakes of a capture, in bounded memory.
struct CaptureSummary {
  /// Further names are counted in `unlisted_name_handshakes`.
  static constexpr std::size_t max_server_name_count = 100'000;

  struct ServerCounts {
    std::uint64_t handshakes = 0;
    std::uint64_t post_quantum = 0;
    std::uint64_t with_problems = 0;
  };

  struct ProblemCounts {
    std::uint64_t handshakes = 0;
    std::uint64_t first_frame = 0;  // Of the earliest connection that has it.
  };

  /// A server goes by its name, or by its address if the ClientHello shows no name.
  struct ServerKey {
    std::optional<std::string> name;  // As sent: not safe to print.
    std::optional<protocol::Address> address;
    auto operator<=>(const ServerKey&) const = default;
  };

  using ProblemKind = std::pair<std::string_view, std::optional<Side>>;

  void add_connection(const capture::CapturedHandshake& connection);

  /// Those with the most problems first, then those with the most handshakes.
  [[nodiscard]] std::vector<std::pair<ServerKey, ServerCounts>> rank_server_names() const;

  std::uint64_t packets = 0;
  std::uint64_t handshakes = 0;
  std::uint64_t complete = 0;
  std::uint64_t with_problems = 0;
  std::uint64_t split_hellos = 0;
  std::uint64_t offered_post_quantum = 0;
  std::uint64_t post_quantum = 0;
  std::uint64_t unknown_group = 0;                     // The server answered, but the capture does not show its choice.
  std::map<std::string, std::uint64_t> key_exchanges;  // By version and group.
  std::map<ProblemKind, ProblemCounts> problems;       // A handshake counts under its primary problem.
  std::map<ServerKey, ServerCounts> server_names;
  std::uint64_t unlisted_name_handshakes = 0;

  capture::SkippedCounts skipped;
  std::map<std::string, std::uint64_t> unread_packets;
  std::optional<std::string> damage;
  bool has_secrets = false;  // The key log has an entry for at least one handshake.
};

}  // namespace pqshake::analysis
