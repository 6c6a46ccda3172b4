#pragma once

#include <span>

#include "backend/tcp/engine.h"
#include "model/sample_source.h"

namespace pqshake::tcp {

/// Our own client and server, over kernel TCP and the emulated link.
class TcpSource final : public SampleSource {
 public:
  /// `cells` must outlive it.
  TcpSource(std::span<const Cell> cells, EngineOptions options) : cells_{cells}, options_{options} {}

  [[nodiscard]] Environment describe_environment() const override;
  [[nodiscard]] bool is_serial() const override { return options_.serial; }
  void measure_blocks(std::span<const Block> blocks, const SampleReceiver& receiver) override;

 private:
  std::span<const Cell> cells_;
  EngineOptions options_;
};

}  // namespace pqshake::tcp
