#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "analysis/causes.h"
#include "model/sample.h"

namespace pqshake::analysis {

/// The effect of losing exactly one packet, in the median of a few handshakes.
struct Drop {
  PacketPosition packet{};
  std::string carries;
  std::string abbreviated;
  std::uint32_t ip_bytes = 0;
  Status status = Status::ok;
  double penalty_ms = 0;                    // Added to the cell's total. Up to the deadline, if it timed out.
  std::optional<double> server_penalty_ms;  // Added to the time at which the server finished, if it did.
  bool delays = false;                      // As `explain` counts it.
  std::vector<Cause> recovery;              // The recovery steps, in order. Empty: none.
  bool operator==(const Drop&) const = default;
};

/// The expected effect of independent losses, assuming that a handshake seldom has two.
struct LossPrediction {
  PerDirection<Probability> loss;
  double delayed_share = 0;
  double over_a_second_share = 0;
  double mean_ms = 0;
  double two_losses_share = 0;  // Handshakes with two losses or more, which the map does not model.
  bool operator==(const LossPrediction&) const = default;
};

struct DropMap {
  Cell cell;  // Without loss.
  double lossless_ms = 0;
  std::vector<Drop> drops;  // In the order in which the lossless handshake sent them.
  std::vector<LossPrediction> predictions;
  bool operator==(const DropMap&) const = default;
};

/// Returns the median by total time. Failures rank last. `samples` must not be empty.
[[nodiscard]] const Sample& find_median_sample(std::span<const Sample> samples);

/// Every packet that the hosts sent.
[[nodiscard]] std::vector<PacketPosition> list_packet_positions(const Trace& trace);

/// `trials` are handshakes configured to lose `packet`. Returns nothing if none of them sent it.
[[nodiscard]] std::optional<Drop> describe_drop(const Cell& cell, const Sample& lossless, PacketPosition packet,
                                                std::vector<Sample> trials);

[[nodiscard]] LossPrediction predict_loss(const DropMap& map, PerDirection<Probability> loss);

}  // namespace pqshake::analysis
