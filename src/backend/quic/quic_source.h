#pragma once

#include <span>
#include <vector>

#include "model/sample_source.h"

namespace pqshake::quic {

class Workload;

struct QuicOptions {
  unsigned worker_count = 1;
  bool capture = false;  // Fill in each sample's `capture`.
};

/// Our own client and server, over ngtcp2 and the emulated link, in virtual time.
class QuicSource final : public SampleSource {
 public:
  /// `cells` must outlive it. Throws `InputError` for a cell that cannot work.
  QuicSource(std::span<const Cell> cells, QuicOptions options);
  ~QuicSource() override;

  [[nodiscard]] Environment describe_environment() const override;
  [[nodiscard]] bool is_serial() const override { return false; }
  void measure_blocks(std::span<const Block> blocks, const SampleReceiver& receiver) override;

  /// About how long `measure_blocks` would take.
  [[nodiscard]] Duration estimate_duration(std::span<const Block> blocks) const;

 private:
  std::span<const Cell> cells_;
  QuicOptions options_;
  std::vector<Workload> workloads_;
};

}  // namespace pqshake::quic
