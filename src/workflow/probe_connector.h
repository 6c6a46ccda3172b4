#pragma once

#include <optional>
#include <span>
#include <vector>

#include "analysis/probe_findings.h"
#include "backend/remote/client_event_loop.h"
#include "tls/client.h"
#include "workflow/probe_request.h"

namespace pqshake::workflow {

/// Before the extensions of a ClientHello, so the first part lacks the server name.
inline constexpr std::size_t hello_split_offset = 64;
inline constexpr int no_application_protocol_alert = 120;

struct ConnectionSpec {
  std::optional<tls::Client> client;
  tls::Ticket ticket;
  ByteBuffer query;  // Sent in place of a handshake if there is no `client`.
  remote::SendOptions delivery;
  Duration acceptance_wait{};  // If zero, whatever follows the handshake is ignored.
};

struct ConnectionResult {
  remote::ConnectionReport report;
  tls::ClientStatus tls_status;
  tls::Negotiated negotiated;
  std::optional<ServerDetails> server;  // Set if the client finished the handshake.
  tls::Ticket ticket;
  bool is_certificate_sent = false;
  std::optional<int> quic_hello_bytes;
  bool is_acknowledged_query = false;     // Over QUIC, the server sent packets, with or without a TLS message.
  std::optional<GroupId> selected_group;  // In answer to a query.

  [[nodiscard]] bool is_success() const { return report.status == remote::ConnectionStatus::done; }
  [[nodiscard]] bool is_timeout() const { return report.status == remote::ConnectionStatus::timeout; }
  /// Whether the server's TLS stack caused the failure, as opposed to a close, a reset or silence.
  [[nodiscard]] bool is_tls_failure() const {
    return !is_success() && !is_timeout() && (tls_status.alert || tls_status.has_secret_mismatch || server);
  }
};

/// Empty if the connection was not made, or if its failure cannot be attributed to its ClientHello.
using OptionalResult = std::optional<ConnectionResult>;

void add_result(analysis::TrialCounts& counts, const ConnectionResult& result);

/// Makes the connections of a probe to one address, within the request's budget, and detects connection limits.
/// Records in `findings` what any connection shows.
class ProbeConnector {
 public:
  enum class OnFailure : bool { proceed, stop };

  ProbeConnector(const ProbeRequest& request, remote::Route route, analysis::ProbeFindings& findings);

  /// Keeps up to `concurrency` connections open. The results have the indices of `specs`.
  [[nodiscard]] std::vector<OptionalResult> run_batch(std::span<const ConnectionSpec> specs, std::size_t concurrency,
                                                      OnFailure on_failure = OnFailure::proceed);
  [[nodiscard]] OptionalResult run_single(const ConnectionSpec& spec);
  /// Like `run_batch`, but returns a close or a timeout only if it recurs alone while the control completes.
  [[nodiscard]] std::vector<OptionalResult> run_confirmed(std::span<const ConnectionSpec> specs);

  /// Sets the ClientHello, known to complete, that `check_control` sends.
  void set_control(ConnectionSpec spec) { control_ = std::move(spec); }
  /// Call it after a failure. Returns false if the control fails too, and may then set `findings.limit`.
  bool check_control();
  /// Sends the control once and ignores the result, which advances a round-robin balancer.
  void send_unrecorded_control();
  /// Like `check_control`, with another connection that has completed before.
  void check_limit(const ConnectionSpec& spec);
  /// Sets `findings.limit` if control connections have failed, and stop failing when they are spaced out.
  void check_rate_limit();
  /// Finds a rate limit that the trials, with their pauses, exceeded too rarely: it sends controls without any pause.
  void check_burst_limit();

  /// Excludes `time`, in which no connection was made, from the time budget.
  void extend_deadline(Duration time) { deadline_ += time; }

  /// From the ClientHello to the client's Finished. `Duration::max()` if no handshake has completed.
  [[nodiscard]] Duration get_min_handshake_time() const { return min_handshake_time_; }
  [[nodiscard]] std::size_t get_concurrency() const { return concurrency_; }
  void set_concurrency(std::size_t concurrency) { concurrency_ = concurrency; }
  /// Whether a connection limit or the budget has ended the probe.
  [[nodiscard]] bool is_stopped() const { return findings_.limit || findings_.is_budget_exhausted; }

 private:
  [[nodiscard]] ConnectionResult collect_result(const ConnectionSpec& spec, remote::Connection& connection);
  void record_observations(const ConnectionResult& result);
  /// Sends `spec` again after `failure`, until it completes or a persistent limit is evident.
  void check_persistent_limit(const ConnectionSpec& spec, const ConnectionResult& failure);
  /// Sets `findings.limit` if the control, which has failed as `unspaced` counts, completes whenever it is spaced out.
  void confirm_rate_limit(const analysis::TrialCounts& unspaced);

  remote::Route route_;
  analysis::ProbeFindings& findings_;
  remote::ClientEventLoop event_loop_;
  int max_connection_count_;
  Instant deadline_;
  std::size_t concurrency_ = 5;
  std::optional<ConnectionSpec> control_;
  Duration min_handshake_time_ = Duration::max();
  int served_count_ = 0;
  bool is_rate_checked_ = false;
};

}  // namespace pqshake::workflow
