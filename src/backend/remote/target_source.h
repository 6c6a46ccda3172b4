#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "backend/remote/client_event_loop.h"
#include "backend/remote/resolver.h"
#include "model/sample_source.h"
#include "tls/client.h"

namespace pqshake::remote {

/// A real server, over whatever network lies between.
struct Target {
  Host host;
  const StartTls* starttls = nullptr;
  std::string ca_file;  // Empty: the system's roots.
  unsigned max_connection_count = 1;
};

/// Our client against a target, on the wall clock.
class TargetSource final : public SampleSource {
 public:
  /// Makes a first handshake, which is not a sample. Throws, with the cause, if no cell's handshake completes.
  /// `cells` must outlive it.
  TargetSource(Target target, std::span<const Cell> cells);

  [[nodiscard]] Environment describe_environment() const override;
  [[nodiscard]] bool is_serial() const override { return target_.max_connection_count == 1; }
  void measure_blocks(std::span<const Block> blocks, const SampleReceiver& receiver) override;
  [[nodiscard]] std::size_t get_max_unconfirmed_count() const override { return 10; }
  [[nodiscard]] std::optional<std::string> check_peer() override;

 private:
  struct TrialFailure {
    tls::FailureKind kind;
    bool is_connected;
    std::string reason;
    Transport transport;
  };

  struct PreparedClient {
    tls::Client client;
    std::ptrdiff_t extra_hello_bytes = 0;  // What the transport adds, so that padding allows for it.

    [[nodiscard]] tls::Session create_session(const tls::Ticket& ticket = nullptr) const;
  };

  void prepare_client(const Cell& cell);
  void select_address();
  /// Empty if, over each transport, a handshake of some cell completed. Otherwise the most specific failure.
  [[nodiscard]] std::optional<TrialFailure> run_trial_handshakes();
  [[nodiscard]] std::optional<TrialFailure> run_trial_handshakes(Transport transport);
  /// Runs the event loop until at most `max_count` connections are open. With `delivers_records` false, the receiver
  /// is only polled.
  void wait_for_connections(std::size_t max_count, bool delivers_records);
  void start_sample(const Sample& blank, int ticket_attempts_left = 3);
  void finish_sample(Sample blank, Connection& connection);

  Target target_;
  std::span<const Cell> cells_;
  std::map<Transport, std::map<HandshakeSpec, PreparedClient>> clients_;
  Route route_;
  ServerDetails server_;
  ClientEventLoop event_loop_;
  std::uint32_t current_cell_ = 0;
  std::vector<tls::Ticket> tickets_;  // From the current block's own connections.
  std::vector<SampleRecord> finished_;
  SampleReceiver receiver_;
  RunControl control_ = RunControl::proceed;
  Instant next_report_time_{};
};

}  // namespace pqshake::remote
