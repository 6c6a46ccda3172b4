#include "backend/exec/exec_source.h"

#include <algorithm>
#include <format>

#include "backend/exec/observed_sample.h"
#include "base/error.h"
#include "model/sample_draws.h"
#include "model/schedule.h"
#include "model/settings.h"
#include "model/values.h"
#include "os/kernel.h"
#include "os/refusal.h"
#include "os/tcp_settings.h"
#include "os/user_namespace.h"

namespace pqshake::exec {
namespace {

constexpr std::uint32_t max_attempt_count = 4;
constexpr std::size_t max_notice_count = 5;

ExecEnvironment create_environment(const ExecOptions& options, std::span<const Cell> cells) {
  for (const Cell& cell : cells) {
    os::check_kernel_supports(cell.tcp);
    if (cell.until == Milestone::first_byte || cell.until == Milestone::last_byte) {
      throw InputError{
          "until: only 'client' and 'server' apply to 'exec', since the wire cannot tell a response from a "
          "session ticket"};
    }
  }
  try {
    os::acquire_network_capabilities();
    return ExecEnvironment{options, cells};
  } catch (const std::system_error& error) {
    throw Error{os::explain_refusal(error, os::read_restrictions())};
  }
}

Cell make_perfect_cell(const Cell& cell) {
  return {.tcp = cell.tcp, .timeout = std::max(cell.timeout, Duration{std::chrono::seconds{1}})};
}

}  // namespace

ExecSource::ExecSource(const ExecOptions& options, std::span<const Cell> cells, Callbacks callbacks)
    : options_{options},
      cells_{cells},
      callbacks_{std::move(callbacks)},
      environment_{create_environment(options, cells)} {
  run_warmup();
}

Environment ExecSource::describe_environment() const { return os::describe_kernel(); }

ClientRunResult ExecSource::run_on_perfect_path() {
  return *environment_.run_client(make_perfect_cell(cells_.front()), RandomKey{0}, [] { return true; });
}

// It also keeps the cold start of the server and the disk cache out of the first sample.
void ExecSource::run_warmup() {
  const ClientRunResult result = run_on_perfect_path();
  const Sample sample = make_sample_record({}, result, make_perfect_cell(cells_.front()), options_.connection).sample;
  if (!result.has_hello()) throw InputError{describe_missing_hello(result, sample)};
  if (sample.status == Status::timeout) {
    callbacks_.on_notice(std::format("Even over a perfect path the handshake times out, {}.{}", sample.reason,
                                     quote_output(Side::server, environment_.get_server_output())));
  }
  emit_notices(result, sample);
}

std::string ExecSource::describe_missing_hello(const ClientRunResult& result, const Sample& sample) {
  const std::string client_output = quote_output(Side::client, result.output);
  if (const auto server_exit = environment_.describe_server_exit()) return *server_exit + client_output;
  std::string remedy =
      std::format("The client must speak TLS over TCP to {}:{}, for which its command can say {{host}}:{{port}}.",
                  options_.host, environment_.get_port());
  if (result.connection_count == 0 && !result.exit_status) {
    remedy += std::format(" If it needs more than {} to start, raise --startup.", to_text(options_.startup));
  } else if (result.connection_count == 0) {
    remedy += " Its localhost is not the server's.";
  } else if (result.handshake && !result.handshake->connected) {
    remedy += " If the server opens several ports, name the one to wait for with --port.";
  }
  return std::format("there is no handshake to time: {}.\n{}{}", sample.reason, remedy, client_output);
}

void ExecSource::measure_blocks(std::span<const Block> blocks, const SampleReceiver& receiver) {
  Schedule schedule{cells_, {blocks.begin(), blocks.end()}};
  RunControl control = RunControl::proceed;
  const auto should_continue = [&] { return (control = receiver({})) != RunControl::abort; };
  for (auto next = schedule.take_assignment(); next && control == RunControl::proceed;
       next = schedule.take_assignment()) {
    auto records = measure_sample({.cell = next->cell, .batch = next->batch, .index = next->index}, should_continue);
    if (!records.empty()) control = receiver(std::move(records));
  }
}

std::vector<SampleRecord> ExecSource::measure_sample(Sample blank,
                                                     const ExecEnvironment::PollCallback& should_continue) {
  Cell cell = cells_[blank.cell];
  const RandomKey stream_key = get_stream_key(cell);
  cell.path = get_sample_path(cells_[blank.cell], stream_key, blank.index);
  std::vector<SampleRecord> records;
  for (;; ++blank.attempt) {
    const auto result = environment_.run_client(cell, stream_key.derive_key(blank.index), should_continue);
    if (!result) return {};
    SampleRecord& record =
        records.emplace_back(make_sample_record(blank, *result, cells_[blank.cell], options_.connection));
    Sample& sample = record.sample;
    const bool has_server_exited = environment_.describe_server_exit().has_value();
    was_server_accepting_ = result->handshake && result->handshake->connected;
    if (was_server_accepting_) record.peer_evidence = PeerEvidence::present;
    if (has_server_exited) record.peer_evidence = PeerEvidence::absent;
    // A failure is not repeated: an external program may fail intermittently, and a second attempt would hide that.
    sample.superseded =
        sample.disturbed && sample.status == Status::ok && sample.attempt + 1 < max_attempt_count && !has_server_exited;
    emit_notices(*result, sample);
    if (sample.superseded) continue;
    callbacks_.on_client_run(sample, *result);
    return records;
  }
}

std::optional<std::string> ExecSource::check_peer() {
  std::optional<std::string> cause = environment_.describe_server_exit();
  // Failures that the client or the path causes are results, so only an unanswered or refused SYN counts here.
  if (!cause && !was_server_accepting_) {
    const ClientRunResult trial = run_on_perfect_path();
    cause = environment_.describe_server_exit();
    if (!cause && trial.handshake && !trial.handshake->connected) cause = "the server no longer accepts connections.";
  }
  return cause.transform([](const std::string& text) { return text + "\nIt must keep serving until the end."; });
}

void ExecSource::emit_notices(const ClientRunResult& result, const Sample& sample) {
  const auto emit_once = [&](const std::string& message, std::string_view details = {}) {
    if (emitted_notices_.size() < max_notice_count && emitted_notices_.insert(message).second) {
      callbacks_.on_notice(message + std::string{details});
    }
  };
  if (sample.status == Status::failed) {
    emit_once(std::format("A run failed: {}.{}", sample.reason,
                          sample.client_done ? " The client had finished its part of the handshake by then." : ""),
              quote_output(Side::client, result.output) + quote_output(Side::server, environment_.get_server_output()));
  }
  if (sample.status == Status::ok && !result.exit_status && !options_.linger) {
    emit_once(
        "The client did not exit after its handshake, so it was stopped and the wire alone judges it. To stop it "
        "sooner: --linger 200ms");
  }
}

}  // namespace pqshake::exec
