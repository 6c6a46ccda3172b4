#include "workflow/probe_connector.h"

#include <algorithm>
#include <thread>

#include "analysis/fisher.h"
#include "base/clock.h"
#include "model/tls_constants.h"
#include "protocol/tls_message.h"

namespace pqshake::workflow {
namespace {

constexpr int spaced_control_count = 6;
constexpr Duration spaced_control_interval = std::chrono::milliseconds{1100};

int count_failed_controls(const analysis::TrialCounts& controls) {
  return controls.count_connections() - controls.completed;
}

}  // namespace

void add_result(analysis::TrialCounts& counts, const ConnectionResult& result) {
  if (result.quic_hello_bytes) {
    counts.hello_bytes = *result.quic_hello_bytes;
    counts.completed_after_loss += result.is_success() && result.report.has_retransmitted;
  }
  if (result.server) {
    ++counts.groups[result.negotiated.group.empty() ? result.server->version : result.negotiated.group];
    ++counts.certificates[result.server->sha256];
    counts.selected_alpn = result.tls_status.alpn;
  }
  if (result.is_success()) {
    ++counts.completed;
    return;
  }
  counts.reason = result.report.reason;
  if (!result.report.hello_sent) {
    ++counts.unconnected;
  } else if (result.is_timeout()) {
    ++counts.timeouts;
  } else {
    ++counts.refusals;
    counts.alerts += result.tls_status.alert.has_value();
    counts.alpn_alerts += result.tls_status.alert == no_application_protocol_alert;
    counts.refusals_after_handshake += result.server.has_value();
    counts.refusals_after_certificate_request +=
        result.tls_status.is_certificate_requested &&
        (result.server || result.tls_status.alert || result.negotiated.group.empty());
    counts.refusals_with_certificate_sent += result.is_certificate_sent;
    counts.secret_mismatches += result.tls_status.has_secret_mismatch;
    if (result.tls_status.has_secret_mismatch) counts.mismatched_group = result.negotiated.group;
  }
}

ProbeConnector::ProbeConnector(const ProbeRequest& request, remote::Route route, analysis::ProbeFindings& findings)
    : route_{std::move(route)},
      findings_{findings},
      max_connection_count_{request.get_max_connection_count()},
      deadline_{get_monotonic_time() + request.get_max_duration()} {}

std::vector<OptionalResult> ProbeConnector::run_batch(std::span<const ConnectionSpec> specs, std::size_t concurrency,
                                                      OnFailure on_failure) {
  std::vector<OptionalResult> results(specs.size());
  bool has_failure = false;
  for (std::size_t index = 0; index < specs.size(); ++index) {
    while (event_loop_.get_open_count() >= concurrency) event_loop_.process_events();
    if (findings_.connection_count >= max_connection_count_ || get_monotonic_time() >= deadline_)
      findings_.is_budget_exhausted = true;
    if (is_stopped() || (has_failure && on_failure == OnFailure::stop)) break;

    const ConnectionSpec& spec = specs[index];
    route_.acceptance_wait = spec.acceptance_wait;
    // Chrome's and Firefox's initial RTT, unless the path is longer.
    route_.initial_rtt =
        std::max<Duration>(std::chrono::milliseconds{100}, findings_.reachability.rtt.value_or(Duration{}));
    remote::Route route = route_;
    // OpenSSL's QUIC server does not answer a query that it refuses. This leaves time for three transmissions.
    if (findings_.is_quic() && !spec.client) route.timeout = std::min(route.timeout, 12 * route.initial_rtt);
    auto exchange = spec.client ? remote::Connection::Exchange{spec.client->create_session(spec.ticket)}
                                : remote::RawQuery{spec.query};
    event_loop_.start_connection(route, std::move(exchange), spec.delivery, [&, index](remote::Connection& connection) {
      results[index] = collect_result(specs[index], connection);
      has_failure |= !results[index]->is_success();
    });
    ++findings_.connection_count;
  }
  event_loop_.run_until_idle();
  return results;
}

OptionalResult ProbeConnector::run_single(const ConnectionSpec& spec) { return run_batch({&spec, 1}, 1).front(); }

std::vector<OptionalResult> ProbeConnector::run_confirmed(std::span<const ConnectionSpec> specs) {
  std::vector<OptionalResult> results = run_batch(specs, concurrency_);
  const auto is_ambiguous = [](const OptionalResult& result) {
    return result && !result->is_success() && !result->is_tls_failure();
  };
  for (std::size_t index = 0; index < specs.size(); ++index) {
    if (!is_ambiguous(results[index])) continue;
    // QUIC has already retransmitted the hello.
    if (!findings_.is_quic() || !results[index]->is_timeout()) results[index] = run_single(specs[index]);
    if (is_ambiguous(results[index]) && !check_control()) results[index].reset();
  }
  return results;
}

ConnectionResult ProbeConnector::collect_result(const ConnectionSpec& spec, remote::Connection& connection) {
  ConnectionResult result{.report = connection.get_report()};
  if (spec.client) {
    result.tls_status = tls::get_client_status(connection.get_session());
    result.negotiated = connection.get_session().get_negotiated();
    result.is_certificate_sent = std::ranges::contains(connection.get_session().get_sent_messages(),
                                                       MessageKind::certificate_verify, &TracedMessage::kind);
    const std::vector<TracedMessage>& sent = connection.get_session().get_sent_messages();
    if (findings_.is_quic() && !sent.empty()) result.quic_hello_bytes = static_cast<int>(sent.front().end);
  } else if (result.is_success() && !result.report.answer.empty()) {
    const ByteView message = ByteView{result.report.answer}.subspan(findings_.is_quic() ? 0 : record_header_bytes);
    result.selected_group = protocol::parse_message(message, false).facts.chosen_group;
  }
  result.is_acknowledged_query = findings_.is_quic() && !spec.client && result.report.connected;
  if (result.report.alert) result.tls_status.alert = result.report.alert;
  if (result.report.get_milestone_time(Milestone::client_done)) {
    result.server = tls::get_server_details(connection.get_session());
    result.ticket = tls::take_ticket(connection.get_session());
    if (spec.acceptance_wait == Duration{}) result.report.status = remote::ConnectionStatus::done;
  }
  record_observations(result);
  return result;
}

void ProbeConnector::record_observations(const ConnectionResult& result) {
  const remote::ConnectionReport& report = result.report;
  analysis::Reachability& reachability = findings_.reachability;
  if (!result.is_success() && (report.connected || !reachability.rtt)) reachability.failure = report.reason;
  if (!report.connected) return;
  reachability.is_limit_announced |= report.is_limit_announced;
  reachability.quic_retry_count += report.flights.has_retry;
  reachability.missing_server_hello_count +=
      result.is_timeout() && report.has_small_handshake_datagram && result.negotiated.group.empty();
  if (!report.quic_versions.empty()) reachability.quic_versions = report.quic_versions;
  reachability.is_connected |= !report.is_tunnel_pending;
  if (!reachability.rtt || report.mss > reachability.mss) reachability.mss = report.mss;
  reachability.rtt = std::min(reachability.rtt.value_or(Duration::max()), *report.connected);
  if (result.is_success() || result.is_tls_failure() || !result.negotiated.group.empty() ||
      result.tls_status.is_certificate_requested) {
    reachability.has_tls_response = true;
    ++served_count_;
  }
  findings_.retransmitting_connection_count += result.is_success() && report.has_retransmitted;
  findings_.is_certificate_requested |= result.tls_status.is_certificate_requested;
  if (!result.server) return;
  findings_.certificates.try_emplace(result.server->sha256, *result.server);
  min_handshake_time_ =
      std::min(min_handshake_time_, *report.get_milestone_time(Milestone::client_done) - *report.hello_sent);
}

bool ProbeConnector::check_control() {
  if (!control_) return true;
  const OptionalResult result = run_single(*control_);
  if (!result) return false;
  add_result(findings_.controls, *result);
  if (result->is_success()) return true;
  check_persistent_limit(*control_, *result);
  if (count_failed_controls(findings_.controls) >= spaced_control_count) check_rate_limit();
  return false;
}

void ProbeConnector::send_unrecorded_control() {
  if (control_) (void)run_single(*control_);
}

void ProbeConnector::check_limit(const ConnectionSpec& spec) {
  const OptionalResult result = run_single(spec);
  if (result && !result->is_success()) check_persistent_limit(spec, *result);
}

void ProbeConnector::check_persistent_limit(const ConnectionSpec& spec, const ConnectionResult& failure) {
  // With one back end in four down, 8 consecutive failures have a probability of 1.5e-5.
  constexpr int retry_count = 7;
  const auto is_failure = [](const OptionalResult& result) { return result && !result->is_success(); };
  if (failure.is_timeout()) {
    if (!std::ranges::all_of(run_batch(std::vector(retry_count, spec), retry_count), is_failure)) return;
  } else {
    for (int retry = 0; retry < retry_count; ++retry) {
      std::this_thread::sleep_for(std::chrono::milliseconds{25 << retry});
      if (!is_failure(run_single(spec))) return;
    }
  }
  findings_.limit = {analysis::ObservedLimit::Kind::persistent, served_count_, retry_count + 1, failure.report.reason};
}

void ProbeConnector::check_rate_limit() {
  const analysis::TrialCounts& controls = findings_.controls;
  const analysis::EventRate unspaced{count_failed_controls(controls), controls.count_connections()};
  if (is_stopped() || is_rate_checked_ || analysis::compute_fisher_p_value(unspaced, {0, spaced_control_count}) > 0.04)
    return;
  is_rate_checked_ = true;
  confirm_rate_limit(controls);
}

void ProbeConnector::check_burst_limit() {
  constexpr int max_burst_count = 120;
  constexpr int follow_up_count = 8;
  if (!control_) return;
  const Instant burst_end = get_monotonic_time() + std::chrono::seconds{3};
  for (int count = 0;; ++count) {
    if (count == max_burst_count || get_monotonic_time() >= burst_end) return;
    const OptionalResult result = run_single(*control_);
    if (!result || result->is_timeout()) return;
    if (!result->is_success()) break;
  }
  // Past a limit nearly all connections fail, whereas a faulty back end gets only its share of them.
  analysis::TrialCounts follow_ups;
  while (follow_ups.count_connections() < follow_up_count) {
    const OptionalResult result = run_single(*control_);
    if (!result || result->is_timeout()) return;
    add_result(follow_ups, *result);
  }
  if (follow_ups.completed > 1) return;
  // A sliding window still counts part of the burst one interval later.
  std::this_thread::sleep_for(spaced_control_interval);
  confirm_rate_limit(follow_ups);
}

void ProbeConnector::confirm_rate_limit(const analysis::TrialCounts& unspaced) {
  for (int index = 0; index < spaced_control_count; ++index) {
    std::this_thread::sleep_for(spaced_control_interval);
    const OptionalResult result = run_single(*control_);
    if (!result || !result->is_success()) return;
  }
  findings_.limit = {analysis::ObservedLimit::Kind::rate, served_count_, count_failed_controls(unspaced),
                     unspaced.reason};
}

}  // namespace pqshake::workflow
