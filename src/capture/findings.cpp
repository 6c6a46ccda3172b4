#include "capture/findings.h"

#include <algorithm>

#include "capture/message_findings.h"
#include "capture/names.h"

namespace pqshake::capture {
namespace {

void add_opening_notes(FindingList& findings, const HandshakeEvidence& evidence) {
  const CapturedHandshake& connection = evidence.connection;
  const ReassembledStream& client = evidence.streams[Side::client];
  if (client.signals.syns > 1) findings.add_note("syn_repeated", {}, "The SYN was sent {} times.", client.signals.syns);
  if (client.signals.syn_payload_bytes > 0) {
    const auto opens = [](const ReassembledStream::Transmission& transmission) {
      return transmission.segment.range.contains_position(0);
    };
    const bool is_resent = std::ranges::count_if(client.transmissions, opens) > 1;
    findings.add_note("fast_open", {}, "The SYN carried {} bytes (TCP Fast Open){}.", client.signals.syn_payload_bytes,
                      is_resent ? ", which were not accepted and were sent again" : "");
  }
  const std::size_t hello_begin = connection.flights.front().range.begin;
  if (const std::size_t preamble_bytes = hello_begin - client.seen.count_missing({0, hello_begin})) {
    findings.add_note("preamble", {}, "The client sent {} bytes of another protocol before TLS.", preamble_bytes);
  }
}

void add_capture_notes(FindingList& findings, const HandshakeEvidence& evidence) {
  if (!evidence.is_direction_captured(Side::server)) add_one_direction_note(findings);
  for (const Side side : {Side::client, Side::server}) {
    if (evidence.get_signals(side).is_truncated) add_snap_length_note(findings, side);
  }
  // One repeated ACK may be TCP's own.
  const ControlState& client = evidence.get_signals(Side::client);
  const ControlState& server = evidence.get_signals(Side::server);
  const std::size_t duplicate_count = client.duplicate_count + server.duplicate_count;
  if (4 * duplicate_count >= client.packets + server.packets && duplicate_count > 1) add_duplicates_note(findings);
  if (evidence.transcript.do_secrets_fail) {
    add_wrong_keys_note(findings);
  } else if (const auto side = evidence.transcript.side_without_secrets) {
    const FlightKind kind = side == Side::client ? FlightKind::client_finish : FlightKind::server;
    if (const Flight* flight = evidence.connection.find_flight(kind)) add_missing_secret_note(findings, *flight);
  }
}

}  // namespace

std::vector<CaptureFinding> collect_findings(const HandshakeEvidence& evidence, Completion completion) {
  const CapturedHandshake& connection = evidence.connection;
  FindingList findings;
  if (completion != Completion::complete) add_failure_findings(findings, evidence, completion);
  if (!connection.framing.empty()) {
    findings.add_note("framing", {}, "TLS runs inside {} here. That protocol's own bytes count as TCP headers.",
                      connection.framing);
  }
  add_opening_notes(findings, evidence);
  add_hello_notes(findings, connection);
  for (const Flight& flight : connection.flights) add_transport_notes(findings, evidence, flight);
  for (const Side side : {Side::client, Side::server}) {
    if (const auto mtu = evidence.get_signals(side).path_mtu) {
      findings.add_note("path_mtu", {}, "A router told the {} by ICMP that the path's MTU is {}.", get_name(side),
                        *mtu);
    }
  }
  add_capture_notes(findings, evidence);
  return std::move(findings).take_findings();
}

}  // namespace pqshake::capture
