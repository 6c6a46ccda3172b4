#include "backend/tcp/recording_pool.h"

#include <algorithm>
#include <chrono>
#include <map>
#include <ranges>
#include <utility>

namespace pqshake::tcp {
namespace {

using namespace std::chrono_literals;

// Counts are for all workers together. Recording takes a few percent of a long run.
constexpr std::size_t min_recording_count = 128;
constexpr std::size_t max_recording_count = 4096;
constexpr std::size_t samples_per_recording = 100;
// Where P90 of the CPU time is this far above P50, as with ML-DSA's rejection sampling, P99 needs more recordings.
// A noisy host widens every distribution, so this applies only to signatures larger than the classical ones.
constexpr Duration min_tail_width = 300us;
constexpr std::uint32_t max_classical_signature_bytes = 640;  // RSA-4096, with the message's and the record's overhead.
constexpr std::size_t tail_recording_count = 1024;
// Bounds a worker's time for a costly handshake, such as one with SLH-DSA, once it has a few recordings.
constexpr Duration max_recording_time = 4s;
constexpr std::size_t min_costly_recording_count = 32;
constexpr std::size_t recordings_per_turn = 16;

bool has_large_signature(const tls::SessionRecording& session) {
  const auto& messages = session.sent_messages;
  return std::ranges::adjacent_find(messages, [](const TracedMessage& previous, const TracedMessage& message) {
           return message.kind == MessageKind::certificate_verify &&
                  message.end - previous.end > max_classical_signature_bytes;
         }) != messages.end();
}

bool has_wide_tail(std::span<const tls::HandshakeRecording> recordings) {
  if (std::ranges::none_of(recordings.front().sessions.values, has_large_signature)) return false;
  auto times = recordings | std::views::transform(&tls::HandshakeRecording::cpu) | std::ranges::to<std::vector>();
  std::ranges::sort(times);
  return times[times.size() * 9 / 10] - times[times.size() / 2] > min_tail_width;
}

}  // namespace

RecordingPool::RecordingPool(std::span<const Workload> workloads, unsigned worker_count)
    : worker_count_{worker_count}, cursors_(workloads.size()) {
  std::map<const PreparedHandshake*, std::size_t> entry_indices;
  for (auto [workload, cursor] : std::views::zip(workloads, cursors_)) {
    if (!workload.is_replayed) continue;
    const auto [found, is_new] = entry_indices.try_emplace(&workload.handshake, entries_.size());
    if (is_new) entries_.push_back({&workload.handshake});
    Entry& entry = entries_[found->second];
    cursor = {found->second, entry.sample_count / worker_count};
    entry.sample_count += workload.cell.samples;
  }
}

std::size_t RecordingPool::compute_share(const Entry& entry, std::size_t count) const {
  return (std::clamp<std::size_t>(entry.sample_count, 1, count) + worker_count_ - 1) / worker_count_;
}

std::size_t RecordingPool::compute_base_count(const Entry& entry) const {
  return compute_share(
      entry, std::clamp(entry.sample_count / samples_per_recording, min_recording_count, max_recording_count));
}

bool RecordingPool::needs_recording(const Entry& entry) const {
  const std::size_t count = entry.recordings.size();
  if (entry.cpu_time > max_recording_time && count >= compute_share(entry, min_costly_recording_count)) return false;
  return count < compute_base_count(entry) ||
         (count < compute_share(entry, tail_recording_count) && has_wide_tail(entry.recordings));
}

void RecordingPool::record_handshakes(std::function_ref<bool()> should_stop) {
  for (bool has_recorded = true; std::exchange(has_recorded, false);) {
    for (Entry& entry : entries_) {
      // A thread's first handshake also initializes its random generators, and finds the caches cold.
      if (entry.recordings.empty() && entry.handshake->benefits_from_warmup()) entry.handshake->pairing.measure_turns();
      for (std::size_t i = 0; i < recordings_per_turn && needs_recording(entry); ++i) {
        if (should_stop()) return;
        entry.cpu_time += entry.recordings.emplace_back(tls::record_handshake(entry.handshake->pairing)).cpu;
        has_recorded = true;
      }
    }
  }
}

Duration RecordingPool::estimate_recording_time() const {
  Duration total{};
  for (const Entry& entry : entries_) {
    const Duration cost = entry.handshake->cost;
    total += std::min<Duration>(
        cost * compute_base_count(entry),
        std::max<Duration>(max_recording_time, cost * compute_share(entry, min_costly_recording_count)));
  }
  return total;
}

const tls::HandshakeRecording& RecordingPool::get_next_recording(std::uint32_t cell) {
  Cursor& cursor = cursors_[cell];
  const auto& recordings = entries_[cursor.entry_index].recordings;
  return recordings[cursor.recording_index++ % recordings.size()];
}

}  // namespace pqshake::tcp
