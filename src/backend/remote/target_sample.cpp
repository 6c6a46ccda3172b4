#include "backend/remote/target_sample.h"

#include <algorithm>
#include <format>

#include "model/classification.h"
#include "tls/client.h"

namespace pqshake::remote {
namespace {

// A stock hello offers more than the cell names, and a fallback to that must not pass for the cell's group.
std::optional<std::string> find_spec_mismatch(const HandshakeSpec& spec, const tls::Session& session) {
  const tls::Negotiated negotiated = session.get_negotiated();
  if (auto reason = tls::describe_mode_mismatch(spec.mode, negotiated)) return reason;
  if (spec.mode == Mode::resume_psk) return std::nullopt;
  if (negotiated.group.empty()) return "the server did not choose TLS 1.3";

  const auto is_negotiated = [&](const std::string& name) {
    return name == negotiated.group ||
           tls::Library::load_with_provider(spec.get_provider_module()).get_group(name).name == negotiated.group;
  };
  if (std::ranges::none_of(spec.shares, is_negotiated) && std::ranges::none_of(spec.also_offer, is_negotiated)) {
    return std::format("the server chose {}", negotiated.group);
  }
  const bool is_authenticated =
      std::ranges::count(session.get_sent_messages(), MessageKind::certificate_verify, &TracedMessage::kind) > 0;
  if (spec.mode == Mode::full && !spec.client_cert.empty() && !is_authenticated) {
    return "the server did not ask for this client certificate";
  }
  return std::nullopt;
}

SampleFacts collect_facts(Connection& connection) {
  const ConnectionReport& report = connection.get_report();
  SampleFacts facts;
  facts.cpu[Side::client] = report.cpu;
  for (const Direction direction : {Direction::up, Direction::down})
    facts.payload_bytes[direction] = report.bytes[direction];
  if (report.get_milestone_time(Milestone::client_done)) {
    const tls::Negotiated negotiated = connection.get_session().get_negotiated();
    facts.resumed = negotiated.resumed;
    facts.hello_retry = negotiated.hello_retry;
  }
  return facts;
}

}  // namespace

SampleRecord make_sample_record(Sample blank, const Cell& cell, Connection& connection) {
  const ConnectionReport& report = connection.get_report();
  const tls::Negotiated negotiated = connection.get_session().get_negotiated();
  Sample sample = std::move(blank);
  sample.connected = cell.transport == Transport::quic ? std::optional{Duration{}} : report.connected;
  sample.client_done = report.get_milestone_time(Milestone::client_done);
  sample.first_byte = report.get_milestone_time(Milestone::first_byte);
  sample.last_byte = report.get_milestone_time(Milestone::last_byte);
  sample.cpu[Side::client] = report.cpu;
  sample.negotiated_group = negotiated.group;
  sample.resumed = negotiated.resumed;
  sample.hello_retry = negotiated.hello_retry;

  const std::optional<Duration> reached = report.get_milestone_time(cell.until);
  std::optional<Failure> failure;
  if (!reached || report.status == ConnectionStatus::rejected || report.is_server_blocked) {
    const bool is_truncated = report.status == ConnectionStatus::closed && sample.first_byte;
    failure = {report.ended, is_truncated ? "the server's response is shorter than the one asked for" : report.reason,
               report.status == ConnectionStatus::timeout ? Status::timeout : Status::failed};
  } else if (auto reason = find_spec_mismatch(cell.handshake, connection.get_session())) {
    failure = {*reached, std::move(*reason)};
  }
  classify_sample(sample, cell, failure);
  return {std::move(sample), collect_facts(connection)};
}

SampleRecord make_missing_ticket_record(Sample blank, const Cell& cell, const ConnectionReport& full_handshake) {
  classify_sample(blank, cell,
                  Failure{{},
                          full_handshake.get_milestone_time(Milestone::client_done)
                              ? "the server sent no ticket"
                              : "could not get a ticket: " + full_handshake.reason});
  return {std::move(blank)};
}

}  // namespace pqshake::remote
