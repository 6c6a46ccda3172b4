#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/differences.h"
#include "analysis/round_trip_budget.h"
#include "model/cell.h"
#include "model/chain_description.h"

// What `advise` measures, and what follows from it.

namespace pqshake::analysis {

/// The samples of one cell, with the `run` command that repeats them.
struct AdviceMeasurement {
  Cell cell;
  std::string command;
  std::vector<double> times_ms;   // By sample index, as `get_ranking_ms` gives them.
  std::int64_t server_bytes = 0;  // The median of the successful samples' TLS bytes.
  double egress_bytes = 0;        // The mean of the server's IP bytes, with retransmissions.
  double server_cpu_ms = 0;       // The mean of the successful samples.

  [[nodiscard]] Estimate estimate_percentile(double fraction) const;
  [[nodiscard]] std::int64_t count_timeouts() const;
};

/// The time that one cell saves against another.
struct Gain {
  enum class Verdict : std::uint8_t { helps, negligible, within_noise, harms };

  Estimate p50_ms;
  Estimate p95_ms;
  Estimate mean_ms;
  Verdict verdict = Verdict::within_noise;
};

[[nodiscard]] Gain estimate_gain(const AdviceMeasurement& changed, const AdviceMeasurement& base);

enum class Scenario : std::uint8_t { current, hybrid, pq_chain };
inline constexpr std::array all_scenarios{Scenario::current, Scenario::hybrid, Scenario::pq_chain};

struct LinkBudget {
  std::string_view link_name;
  int mtu = 0;
  int mss = 0;
  std::optional<RoundTripBudget> budget;
};

struct ScenarioResult {
  AdviceMeasurement measurement;
  std::int64_t flight_bytes = 0;           // The server's, up to its Finished.
  std::optional<RoundTripBudget> budget;   // Without loss, at the cell's own MTU.
  std::vector<LinkBudget> tunnel_budgets;  // TCP only.
};

/// One change to the server, against the post-quantum chain.
struct Change {
  enum class Kind : std::uint8_t {
    initial_window,
    smaller_chain,
    without_root,
    without_intermediate,
    without_stapling,
    compression,
    nodelay,
    resumption,
    address_token,
    modelled_signatures,
    merkle_certificate,
  };

  Kind kind;
  std::string key;  // Of the setting.
  std::string value;
  std::vector<std::string> obsolete_keys;  // Settings that it leaves without effect.
  bool operator==(const Change&) const = default;

  /// Whether today's servers and clients support it.
  [[nodiscard]] bool is_deployable() const;
  /// Whether it also helps a client that has never connected.
  [[nodiscard]] bool helps_first_visit() const;
  /// Deployable, for every connection, and without clients that then fail.
  [[nodiscard]] bool is_recommendable() const;
};

struct MitigationResult {
  std::vector<Change> changes;
  AdviceMeasurement measurement;
  Gain gain;
  /// Set if the scenario already has the change: what it saves against a server without it.
  std::optional<Gain> existing_gain;

  [[nodiscard]] bool is_deployable() const;
};

/// The recommendation on a path with cross traffic and this buffer.
struct BusyPathTrial {
  std::int64_t queue_bytes = 0;
  AdviceMeasurement base;
  AdviceMeasurement changed;
  Gain gain;
};

struct RefusedChange {
  Change change;
  std::string reason;
};

struct TransportAdvice {
  Transport transport = Transport::tcp;
  std::array<ScenarioResult, all_scenarios.size()> scenarios;
  std::vector<MitigationResult> mitigations;    // As `rank_mitigations` orders them.
  std::vector<RefusedChange> refused_changes;   // These cannot be measured with the chain or the library.
  std::vector<BusyPathTrial> busy_path_trials;  // From the largest buffer down.

  [[nodiscard]] const ScenarioResult& get_scenario(Scenario scenario) const {
    return scenarios.at(static_cast<std::size_t>(scenario));
  }
  /// What `scenario` saves against the one before it, which is usually negative. Not for the first.
  [[nodiscard]] Gain estimate_step_gain(Scenario scenario) const;
  /// By how many bytes the post-quantum chain misses the round trips of today's. Empty if it does not, or if unknown.
  [[nodiscard]] std::optional<std::int64_t> compute_excess_bytes() const;
  /// The first trial in which the recommendation does not help. Null if it helps in all.
  [[nodiscard]] const BusyPathTrial* find_busy_path_limit() const;
};

struct Advice {
  ChainDescription chain;
  bool is_default_chain = false;
  bool is_default_path = false;
  std::string post_quantum_kind;
  std::vector<TransportAdvice> transports;  // The first is the one to lead with.
};

/// Whether the chain came from a server that negotiates a post-quantum group already.
[[nodiscard]] bool is_hybrid_in_use(const ChainDescription& chain);

/// Puts the largest gain at the median first.
void rank_mitigations(std::vector<MitigationResult>& mitigations);

/// The changes to measure together: the recommendable ones that help, or else the two best that can be deployed for a
/// first visit. Empty if there are not two. `mitigations` are ranked, and have one change each.
[[nodiscard]] std::vector<Change> select_combination(std::span<const MitigationResult> mitigations);

/// Of the ranked `mitigations` that help and are recommendable, the one with the least drawback among those that gain
/// about as much as the best. Null if there is none.
[[nodiscard]] const MitigationResult* select_recommendation(std::span<const MitigationResult> mitigations);

}  // namespace pqshake::analysis
