#pragma once

#include <functional>
#include <set>
#include <span>
#include <string>

#include "backend/exec/environment.h"
#include "model/sample_source.h"

namespace pqshake::exec {

/// The user's own programs over the emulated link: one run of the client for each sample.
class ExecSource final : public SampleSource {
 public:
  struct Callbacks {
    /// Takes warnings for the user, each once.
    std::function<void(const std::string&)> on_notice;
    /// Takes each attempt that is not superseded, with the packets that its sample leaves out.
    std::function<void(const Sample&, const ClientRunResult&)> on_client_run;
  };

  /// Starts the server, and runs the client once over a perfect path, which is not a sample. Throws `InputError`,
  /// with the cause, if it sends no ClientHello. `cells` must outlive it.
  ExecSource(const ExecOptions& options, std::span<const Cell> cells, Callbacks callbacks);

  [[nodiscard]] Environment describe_environment() const override;
  [[nodiscard]] bool is_serial() const override { return true; }
  void measure_blocks(std::span<const Block> blocks, const SampleReceiver& receiver) override;
  [[nodiscard]] std::size_t get_max_unconfirmed_count() const override { return 3; }
  [[nodiscard]] std::optional<std::string> check_peer() override;

 private:
  void run_warmup();
  [[nodiscard]] ClientRunResult run_on_perfect_path();
  [[nodiscard]] std::string describe_missing_hello(const ClientRunResult& result, const Sample& sample);
  /// One record for each attempt. Empty if `should_continue` returned false.
  [[nodiscard]] std::vector<SampleRecord> measure_sample(Sample blank,
                                                         const ExecEnvironment::PollCallback& should_continue);
  void emit_notices(const ClientRunResult& result, const Sample& sample);

  ExecOptions options_;
  std::span<const Cell> cells_;
  Callbacks callbacks_;
  ExecEnvironment environment_;
  std::set<std::string> emitted_notices_;
  bool was_server_accepting_ = true;  // In the last attempt.
};

}  // namespace pqshake::exec
