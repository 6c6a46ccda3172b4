#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "backend/tcp/workload.h"
#include "tls/recording.h"

namespace pqshake::tcp {

/// One worker's recordings for the workloads that replay. Cells with the same handshake share them.
class RecordingPool {
 public:
  /// Each of `worker_count` pools makes its share of the recordings.
  RecordingPool(std::span<const Workload> workloads, unsigned worker_count);

  /// The handshakes take turns, so that drift in the host's speed affects all alike. After `should_stop` has returned
  /// true, the pool must not be used.
  void record_handshakes(std::function_ref<bool()> should_stop);
  /// About how long that takes.
  [[nodiscard]] Duration estimate_recording_time() const;

  /// Each cell cycles through all recordings of its handshake.
  [[nodiscard]] const tls::HandshakeRecording& get_next_recording(std::uint32_t cell);

 private:
  struct Entry {
    const PreparedHandshake* handshake = nullptr;
    std::size_t sample_count = 0;
    std::vector<tls::HandshakeRecording> recordings;
    Duration cpu_time{};
  };

  struct Cursor {
    std::size_t entry_index = 0;
    std::size_t recording_index = 0;
  };

  /// This pool's share of `count` recordings, or of one for each sample if that is fewer.
  [[nodiscard]] std::size_t compute_share(const Entry& entry, std::size_t count) const;
  [[nodiscard]] std::size_t compute_base_count(const Entry& entry) const;
  [[nodiscard]] bool needs_recording(const Entry& entry) const;

  unsigned worker_count_;
  std::vector<Entry> entries_;
  std::vector<Cursor> cursors_;  // By cell.
};

}  // namespace pqshake::tcp
