#include "analysis/cell_causes.h"

#include <algorithm>
#include <span>

#include "analysis/means.h"
#include "analysis/traced.h"
#include "model/classification.h"
#include "model/sample_draws.h"

namespace pqshake::analysis {
namespace {

using namespace std::chrono_literals;
using Samples = std::span<const SampleCauses>;

ByteTimes compute_byte_times(const Sample& sample, const CriticalPath& path, const Cell& cell) {
  ByteTimes times;
  bool client_has_data = false;
  const Duration end = get_timer_origin(sample, cell) + sample.total;
  for (std::size_t i = 0; i < path.packets.size(); ++i) {
    const TracedPacket& packet = sample.trace.packets[i];
    const bool up = packet.direction == Direction::up;
    client_has_data |= up && packet.payload_bytes > 0;
    // Of the bare ACKs only the one that ends TCP's handshake goes ahead of data.
    const bool is_counted = path.packets[i].needed || (up && !client_has_data);
    const auto rate = cell.path.rate[packet.direction];
    const bool is_repeated = packet.retransmission && path.packets[i].recovery != Cause::refused_by_path;
    if (!rate || !is_counted || is_repeated || !is_delivered(packet) || packet.arrived > end) continue;
    if (packet.arrived <= end - sample.total) continue;
    times.payload_ms += to_ms(compute_serialization_time(packet.payload_bytes, *rate));
    times.ip_ms += to_ms(compute_serialization_time(packet.ip_bytes, *rate));
  }
  return times;
}

Samples select_slice(Samples ranked, Slice slice) {
  const auto get_percent_count = [&](std::size_t count) { return (ranked.size() * count + 99) / 100; };
  if (slice == Slice::all) return ranked;
  if (slice != Slice::typical) return ranked.last(get_percent_count(slice == Slice::slowest_5 ? 5 : 1));
  const std::size_t half_width = (ranked.size() - 1) / 100;
  return ranked.subspan(get_percent_count(50) - 1 - half_width, 2 * half_width + 1);
}

SliceCauses average_causes(Samples samples) {
  SliceCauses slice{.n = std::ssize(samples)};
  for (const SampleCauses& sample : samples) {
    slice.unfinished += sample.status != Status::ok ? 1 : 0;
    slice.connecting += sample.connecting;
    for (const Cause cause : all_causes) slice.mean[cause] += sample.causes[cause];
  }
  for (const Cause cause : all_causes) slice.mean[cause] /= slice.n;
  slice.connecting /= slice.n;
  // The example's ladder is drawn beside the means, so it should resemble them.
  const auto compute_distance = [&](const SampleCauses& sample) {
    Duration distance{};
    for (const Cause cause : all_causes) distance += std::chrono::abs(sample.causes[cause] - slice.mean[cause]);
    return distance;
  };
  slice.example = std::ranges::min_element(samples, {}, compute_distance)->id;
  return slice;
}

std::vector<double> collect_values(Samples samples, const auto& value) {
  std::vector<double> values(samples.size());
  std::ranges::transform(samples, values.begin(), value);
  return values;
}

double get_sample_ranking_ms(const SampleCauses& sample) {
  return get_ranking_ms(sample.status, sample.causes.get_total(), sample.is_time_unknown);
}

/// The longest wait for lost SYNs that is likely among `samples` handshakes. Each further loss doubles the timer.
Duration estimate_max_syn_wait(const Cell& cell, std::size_t samples) {
  if (!is_lossy(cell)) return {};
  const double loss = cell.path.loss[Direction::up].value + cell.path.loss[Direction::down].value;
  double expected_count = static_cast<double>(samples) * loss * loss;
  Duration wait = 1s;
  while (expected_count >= 0.5 && wait < cell.timeout) {
    wait = 2 * wait + 1s;
    expected_count *= loss;
  }
  return std::min(wait, cell.timeout);
}

void add_means(CellCauses& result, Samples samples, const Cell& cell) {
  const double rare_wait = to_ms(estimate_max_syn_wait(cell, samples.size()));
  result.mean_ms =
      estimate_mean(collect_values(samples, [](const auto& s) { return to_ms(s.causes.get_total()); }), rare_wait);
  for (const CauseFamily family : all_families) {
    result.family_means_ms.at(static_cast<std::size_t>(family)) =
        estimate_mean(collect_values(samples, [&](const auto& s) { return to_ms(s.causes.sum_family(family)); }),
                      is_loss(family) ? rare_wait : 0);
  }
}

Estimate estimate_delayed_share(Samples samples, std::int64_t traced, Duration min_delay) {
  return estimate_proportion(std::ranges::count_if(samples,
                                                   [&](const SampleCauses& sample) {
                                                     return sample.causes.get_loss_time() >
                                                            (sample.status == Status::ok ? min_delay : 0ms);
                                                   }),
                             traced);
}

void add_loss_free_statistics(CellCauses& result, std::vector<SampleCauses> samples, const Cell& cell) {
  std::erase_if(samples, [](const SampleCauses& sample) {
    return sample.lost_a_packet || sample.status != Status::ok || sample.evidence == TraceCoverage::none;
  });
  result.loss_free_times = {collect_values(samples, get_sample_ranking_ms), to_ms(cell.timeout)};
  const auto count = static_cast<double>(samples.size());
  for (const SampleCauses& sample : samples) {
    result.loss_free_bytes.payload_ms += sample.bytes.payload_ms / count;
    result.loss_free_bytes.ip_ms += sample.bytes.ip_ms / count;
    result.loss_free_serialization_ms += to_ms(sample.causes[Cause::serialization]) / count;
  }
}

}  // namespace

SampleCauses compute_sample_causes(std::int64_t id, const Sample& sample, const Cell& cell) {
  if (!cell.path_mix.empty()) return compute_sample_causes(id, sample, make_sample_cell(cell, sample.index));
  const CriticalPath path = trace_critical_path(sample, cell);
  return {.id = id,
          .status = sample.status,
          .evidence = path.evidence,
          .lost_a_packet = std::ranges::any_of(sample.trace.packets, is_lost),
          .connecting = sample.connected.value_or(sample.total) - get_timer_origin(sample, cell),
          .causes = path.causes,
          .bytes = compute_byte_times(sample, path, cell),
          .is_time_unknown = sample.is_time_unknown};
}

CellCauses compute_cell_causes(const Cell& cell, std::vector<SampleCauses> samples) {
  if (samples.empty()) return {};
  std::ranges::sort(samples, {}, [](const SampleCauses& sample) {
    return std::tuple{sample.status != Status::ok, sample.causes.get_total(), sample.id};
  });
  CellCauses result{.n = std::ssize(samples),
                    .untraced_count = std::ranges::count(samples, TraceCoverage::none, &SampleCauses::evidence),
                    .wire_only = std::ranges::count(samples, TraceCoverage::wire, &SampleCauses::evidence),
                    .timeouts = std::ranges::count(samples, Status::timeout, &SampleCauses::status),
                    .slowest = samples.back().id,
                    .times = {collect_values(samples, get_sample_ranking_ms), to_ms(cell.timeout)}};
  for (const Slice slice : all_slices) {
    result.slices.at(static_cast<std::size_t>(slice)) = average_causes(select_slice(samples, slice));
  }
  add_means(result, samples, cell);
  result.delayed = estimate_delayed_share(samples, result.n - result.untraced_count, min_delay);
  result.delayed_over_a_second = estimate_delayed_share(samples, result.n - result.untraced_count, 1s);
  add_loss_free_statistics(result, std::move(samples), cell);
  return result;
}

std::string_view get_key(Slice slice) {
  return std::array{"typical", "mean", "slowest_5_pct", "slowest_1_pct"}.at(static_cast<std::size_t>(slice));
}

std::string_view get_title(Slice slice) {
  return std::array{"typical", "mean", "slowest 5%", "slowest 1%"}.at(static_cast<std::size_t>(slice));
}

}  // namespace pqshake::analysis
