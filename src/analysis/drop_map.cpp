#include "analysis/drop_map.h"

#include <algorithm>
#include <functional>

#include "analysis/ladder.h"
#include "model/classification.h"

namespace pqshake::analysis {
namespace {

bool has_lost_packet(const Sample& sample) {
  return std::ranges::count(sample.trace.packets, Fate::lost, &TracedPacket::fate) > 0;
}

/// Returns 0 for a difference within CPU noise, unless the critical path `waited` for the loss.
double compute_penalty_ms(Duration with_loss, Duration without, bool waited) {
  const Duration difference = with_loss - without;
  return waited || difference > min_delay ? to_ms(difference) : 0;
}

/// The time to `milestone`, or to the end of a sample that has not reached it, without the processor time on its
/// critical path.
Duration compute_network_time(Sample sample, Cell cell, Milestone milestone) {
  cell.until = milestone;
  if (const auto time = get_milestone_time(sample, milestone)) {
    sample.total = *time;
    sample.status = Status::ok;
  }
  return sample.total - trace_critical_path(sample, cell).causes.sum_family(CauseFamily::cpu);
}

/// In QUIC, a repair may take the place of a wait that the lossless handshake has too, or lengthen its pacing. The
/// causes do not show that, but times without processor time are exact enough to compare.
double compute_quic_penalty_ms(const Cell& cell, const Sample& with_loss, const Sample& lossless, Milestone milestone) {
  const Duration difference =
      compute_network_time(with_loss, cell, milestone) - compute_network_time(lossless, cell, milestone);
  return difference > min_delay ? to_ms(difference) : 0;
}

}  // namespace

const Sample& find_median_sample(std::span<const Sample> samples) {
  std::vector<const Sample*> ranked;
  for (const Sample& sample : samples) ranked.push_back(&sample);
  std::ranges::sort(ranked, {}, [](const Sample* s) { return std::pair{s->status != Status::ok, s->total}; });
  return *ranked[(ranked.size() - 1) / 2];
}

std::vector<PacketPosition> list_packet_positions(const Trace& trace) {
  std::vector<PacketPosition> positions;
  PerDirection<std::uint32_t> sent;
  for (const TracedPacket& packet : trace.packets) {
    if (packet.trigger != Trigger::path) positions.push_back({packet.direction, sent[packet.direction]++});
  }
  return positions;
}

std::optional<Drop> describe_drop(const Cell& cell, const Sample& lossless, PacketPosition packet,
                                  std::vector<Sample> trials) {
  std::erase_if(trials, std::not_fn(has_lost_packet));
  if (trials.empty()) return std::nullopt;
  const Sample& sample = find_median_sample(trials);
  const CriticalPath path = trace_critical_path(sample, cell);
  const std::vector<Arrow> arrows = make_ladder_arrows(sample.trace, path);
  const auto lost = std::ranges::find(arrows, Fate::lost, &Arrow::fate);

  const bool delays = path.causes.get_loss_time() > min_delay;
  Drop drop{.packet = packet,
            .carries = lost->carries,
            .abbreviated = lost->abbreviated,
            .ip_bytes = lost->ip_bytes,
            .status = sample.status,
            .penalty_ms = compute_penalty_ms(sample.total, lossless.total, delays),
            .delays = delays};
  if (sample.server_done && lossless.server_done) {
    drop.server_penalty_ms = compute_penalty_ms(*sample.server_done, *lossless.server_done, delays);
  }
  if (cell.transport == Transport::quic) {
    drop.penalty_ms = compute_quic_penalty_ms(cell, sample, lossless, cell.until);
    drop.delays = drop.penalty_ms > 0;
    if (drop.server_penalty_ms)
      drop.server_penalty_ms = compute_quic_penalty_ms(cell, sample, lossless, Milestone::server_done);
  }
  for (const Arrow& arrow : std::span{lost, arrows.end()}.subspan(1)) {
    if (arrow.recovery && arrow.recovery != Cause::quic_retry &&
        std::ranges::count(drop.recovery, *arrow.recovery) == 0) {
      drop.recovery.push_back(*arrow.recovery);
    }
  }
  return drop;
}

LossPrediction predict_loss(const DropMap& map, PerDirection<Probability> loss) {
  LossPrediction prediction{.loss = loss, .mean_ms = map.lossless_ms};
  const auto add_probability = [](double& share, double probability) { share += (1 - share) * probability; };
  double no_loss = 1;
  double one_loss = 0;
  for (const Drop& drop : map.drops) {
    const double probability = loss[drop.packet.direction].value;
    prediction.mean_ms += probability * drop.penalty_ms;
    if (drop.delays) add_probability(prediction.delayed_share, probability);
    if (drop.penalty_ms > 1000 || drop.status != Status::ok)
      add_probability(prediction.over_a_second_share, probability);
    one_loss = one_loss * (1 - probability) + no_loss * probability;
    no_loss *= 1 - probability;
  }
  prediction.two_losses_share = std::max(0.0, 1 - no_loss - one_loss);
  return prediction;
}

}  // namespace pqshake::analysis
