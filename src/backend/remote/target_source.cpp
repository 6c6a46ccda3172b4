#include "backend/remote/target_source.h"

#include <algorithm>
#include <format>
#include <ranges>
#include <thread>
#include <utility>

#include "backend/quic/library_version.h"
#include "backend/quic/prepared_handshake.h"
#include "backend/remote/target_sample.h"
#include "base/clock.h"
#include "base/error.h"
#include "base/random.h"
#include "tls/session_state.h"

namespace pqshake::remote {
namespace {

using tls::FailureKind;

constexpr Duration report_interval = std::chrono::milliseconds{100};
constexpr Duration max_report_delay = 4 * report_interval;
constexpr std::size_t max_parallel_trial_count = 4;
constexpr Duration quic_ticket_wait = std::chrono::milliseconds{20};  // After HANDSHAKE_DONE.
constexpr int peer_check_attempt_count = 3;
constexpr Duration peer_check_interval = std::chrono::milliseconds{200};

FailureKind classify_trial_failure(Connection& connection) {
  const FailureKind kind = connection.get_session().get_failure_kind();
  // A server may reject the client's certificate by closing the connection, without an alert.
  const bool is_closed_after_certificate = connection.get_report().status == ConnectionStatus::rejected &&
                                           connection.get_report().get_milestone_time(Milestone::client_done);
  return kind == FailureKind::none && is_closed_after_certificate ? FailureKind::own_certificate_rejected : kind;
}

bool is_certificate_failure(FailureKind kind) {
  return kind == FailureKind::own_certificate_rejected || kind == FailureKind::peer_certificate_untrusted ||
         kind == FailureKind::peer_name_mismatch;
}

void check_quic_target(const Target& target, const Cell& cell) {
  if (target.starttls) throw InputError{"--starttls works only over TCP; remove it or transport quic"};
  if (cell.handshake.response_bytes > 0 || cell.handshake.mode == Mode::early_data) {
    throw InputError{
        "with --target, transport quic measures only handshakes, as this client has no HTTP/3; remove the response "
        "and 0-RTT, or use transport tcp"};
  }
}

std::string suggest_remedy(FailureKind kind, bool is_connected, const Host& host, Transport transport) {
  const bool is_quic = transport == Transport::quic;
  if (!is_connected && is_quic)
    return "Check that the server has QUIC enabled on that UDP port. 'pqshake serve' has not.";
  if (!is_connected) return "Check the address and the port, and that the server is running.";
  switch (kind) {
    case FailureKind::own_certificate_rejected:
      return "Give a client certificate that it accepts with --client-cert.";
    case FailureKind::peer_name_mismatch:
      return "Give the name that the certificate is for with --sni.";
    case FailureKind::peer_certificate_untrusted:
      return "Name the server's root certificate with --ca.";
    case FailureKind::not_tls:
      return "Check the port; a mail or PostgreSQL server may need --starttls.";
    default:
      return std::format("'pqshake probe {}{}' shows which groups it accepts, and what stops a hello.", to_text(host),
                         is_quic ? " --transport quic" : "");
  }
}

// Every cell's first batch precedes any second one, so that drift in the network cannot appear as a difference.
std::vector<Block> interleave_blocks(std::span<const Block> blocks, std::span<const Cell> cells) {
  std::vector<Block> sorted{blocks.begin(), blocks.end()};
  std::ranges::sort(sorted, {}, [&](const Block& block) {
    const Cell& cell = cells[block.cell];
    return std::pair{static_cast<double>(block.batch) / cell.batches,
                     RandomKey{cell.seed}.derive_key(block.cell).derive_key(block.batch).get_bits()};
  });
  return sorted;
}

}  // namespace

TargetSource::TargetSource(Target target, std::span<const Cell> cells) : target_{std::move(target)}, cells_{cells} {
  for (const Cell& cell : cells) prepare_client(cell);
  select_address();
  if (is_loopback(route_.address.address)) event_loop_.set_busy_poll_duration(std::chrono::milliseconds{1});
}

tls::Session TargetSource::PreparedClient::create_session(const tls::Ticket& ticket) const {
  tls::Session session = client.create_session(ticket);
  session.get_state().extra_hello_bytes = extra_hello_bytes;
  return session;
}

void TargetSource::prepare_client(const Cell& cell) {
  const bool is_quic = cell.transport == Transport::quic;
  if (is_quic) check_quic_target(target_, cell);
  if (clients_[cell.transport].contains(cell.handshake)) return;
  HandshakeSpec spec = cell.handshake;
  if (is_quic && spec.alpn.empty()) spec.alpn = {"h3"};
  const tls::Client client{
      spec,
      {.host = spec.sni.empty() ? target_.host.name : spec.sni,
       .ca_file = target_.ca_file,
       .offer_slh_dsa = spec.sni.starts_with("slhdsa-") && spec.sni.ends_with("." + HandshakeSpec{}.sni)}};
  const std::ptrdiff_t extra_hello_bytes =
      is_quic ? quic::measure_extra_hello_bytes(client.create_session(), client.create_session()) : 0;
  clients_[cell.transport].emplace(cell.handshake, PreparedClient{client, extra_hello_bytes});
}

Environment TargetSource::describe_environment() const {
  Environment environment = tls::describe_library(cells_.front().handshake.get_provider_module());
  if (clients_.contains(Transport::quic)) environment.emplace_back("ngtcp2", quic::get_library_version());
  environment.emplace_back("target_address", to_text(to_numeric_host(route_.address)));
  environment.emplace_back("first_server_chain", std::format("{}, {} sent, {} bytes", server_.key, server_.certificates,
                                                             server_.chain_bytes));
  environment.emplace_back("connections_at_once", std::to_string(target_.max_connection_count));
  return environment;
}

void TargetSource::select_address() {
  const Duration timeout = std::ranges::max(cells_, {}, &Cell::timeout).timeout;
  std::optional<TrialFailure> failure;
  for (const auto& address : resolve_host(target_.host, std::nullopt, timeout)) {
    route_ = {.address = address, .starttls = target_.starttls, .timeout = timeout};
    failure = run_trial_handshakes();
    if (!failure) return;
    if (failure->is_connected) break;
  }
  throw Error{std::format("no {}handshake with {} completes: {}.\n{}",
                          failure->transport == Transport::quic ? "QUIC " : "", to_text(target_.host), failure->reason,
                          suggest_remedy(failure->kind, failure->is_connected, target_.host, failure->transport))};
}

std::optional<TargetSource::TrialFailure> TargetSource::run_trial_handshakes() {
  for (const Transport transport : clients_ | std::views::keys) {
    if (auto failure = run_trial_handshakes(transport)) return failure;
  }
  return std::nullopt;
}

std::optional<TargetSource::TrialFailure> TargetSource::run_trial_handshakes(Transport transport) {
  Route route = route_;
  route.transport = transport;
  std::optional<TrialFailure> failure;
  bool has_completed = false;
  bool has_alert = false;
  const auto record_outcome = [&](Connection& connection) {
    const ConnectionReport& report = connection.get_report();
    if (report.get_milestone_time(Milestone::client_done) && report.status != ConnectionStatus::rejected &&
        !report.is_server_blocked) {
      has_completed = true;
      server_ = tls::get_server_details(connection.get_session());
    } else if (!failure || !is_certificate_failure(failure->kind)) {
      failure = {classify_trial_failure(connection), report.connected.has_value(), report.reason, transport};
      has_alert = report.alert || tls::get_client_status(connection.get_session()).alert.has_value();
    }
  };
  for (const auto& [spec, client] : clients_.at(transport)) {
    event_loop_.start_connection(route, client.create_session(), {}, record_outcome);
    if (event_loop_.get_open_count() < max_parallel_trial_count) continue;
    event_loop_.run_until_idle();
    if (has_completed || !has_alert) break;  // Only an alert may be specific to these cells.
  }
  event_loop_.run_until_idle();
  return has_completed ? std::nullopt : failure;
}

void TargetSource::measure_blocks(std::span<const Block> blocks, const SampleReceiver& receiver) {
  receiver_ = receiver;
  control_ = RunControl::proceed;
  for (const Block& block : interleave_blocks(blocks, cells_)) {
    current_cell_ = block.cell;
    tickets_.clear();
    for (std::uint32_t i = 0; i < block.count && control_ == RunControl::proceed; ++i) {
      start_sample({.cell = block.cell, .batch = block.batch, .index = block.first + i});
      wait_for_connections(target_.max_connection_count - 1, true);
    }
  }
  wait_for_connections(0, true);
  while (!finished_.empty()) receiver_(std::exchange(finished_, {}));
}

// The receiver stores and prints, so it is called while no connection is being timed, if there is such a moment.
void TargetSource::wait_for_connections(std::size_t max_count, bool delivers_records) {
  while (event_loop_.get_open_count() > max_count && control_ != RunControl::abort) {
    event_loop_.process_events(get_monotonic_time() + report_interval);
    const bool is_timing = event_loop_.get_open_count() > max_count;
    const bool has_failure = delivers_records && !finished_.empty() && finished_.back().sample.status != Status::ok;
    if (!has_failure && get_monotonic_time() < next_report_time_ + (is_timing ? max_report_delay : Duration{}))
      continue;
    control_ = receiver_(delivers_records ? std::exchange(finished_, {}) : std::vector<SampleRecord>{});
    next_report_time_ = get_monotonic_time() + report_interval;
  }
}

std::optional<std::string> TargetSource::check_peer() {
  wait_for_connections(0, false);
  if (control_ == RunControl::abort) return std::nullopt;
  std::optional<TrialFailure> failure = run_trial_handshakes();
  for (int attempt = 1; failure && attempt < peer_check_attempt_count; ++attempt) {
    std::this_thread::sleep_for(peer_check_interval);
    failure = run_trial_handshakes();
  }
  if (!failure) return std::nullopt;
  return std::format("{} has stopped completing handshakes: {}.", to_text(target_.host), failure->reason);
}

void TargetSource::start_sample(const Sample& blank, int ticket_attempts_left) {
  const Cell& cell = cells_[blank.cell];
  const PreparedClient& client = clients_.at(cell.transport).at(cell.handshake);
  Route route = route_;
  route.timeout = cell.timeout;
  route.transport = cell.transport;
  if (cell.transport == Transport::quic && cell.handshake.mode != Mode::full) route.acceptance_wait = quic_ticket_wait;
  // The server's last packets must not queue before the next sample's. Loopback has no queue.
  route.waits_for_close =
      !is_loopback(route.address.address) || cell.handshake.mode != Mode::full || !cell.handshake.client_cert.empty();
  const auto start_timed_connection = [=, this, &client](const tls::Ticket& ticket) {
    event_loop_.start_connection(route, client.create_session(ticket), {},
                                 [=, this](Connection& connection) { finish_sample(blank, connection); });
  };

  if (cell.handshake.mode == Mode::full) return start_timed_connection(nullptr);
  if (!tickets_.empty() && blank.cell == current_cell_) {
    start_timed_connection(tickets_.back());
    return tickets_.pop_back();
  }
  event_loop_.start_connection(route, client.create_session(), {}, [=, this](Connection& connection) {
    if (const tls::Ticket ticket = tls::take_ticket(connection.get_session())) return start_timed_connection(ticket);
    if (ticket_attempts_left > 1) return start_sample(blank, ticket_attempts_left - 1);
    finished_.push_back(make_missing_ticket_record(blank, cells_[blank.cell], connection.get_report()));
  });
}

void TargetSource::finish_sample(Sample blank, Connection& connection) {
  const Cell& cell = cells_[blank.cell];
  if (cell.handshake.mode != Mode::full && blank.cell == current_cell_) {
    if (tls::Ticket ticket = tls::take_ticket(connection.get_session())) tickets_.push_back(std::move(ticket));
  }
  SampleRecord& record = finished_.emplace_back(make_sample_record(std::move(blank), cell, connection));
  // With parallel connections, a success may have started before the failures that finished first.
  if (is_serial() && record.sample.status == Status::ok) record.peer_evidence = PeerEvidence::present;
}

}  // namespace pqshake::remote
