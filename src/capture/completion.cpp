#include "capture/completion.h"

#include <algorithm>

namespace pqshake::capture {
namespace {

bool is_stuck_retransmitting(const Flight& flight) {
  const std::size_t first_unacknowledged = flight.range.begin + flight.acknowledged_bytes;
  return !HandshakeEvidence::is_acknowledged(flight) &&
         std::ranges::any_of(flight.repeats,
                             [&](const CapturedSegment& repeat) { return repeat.range.end > first_unacknowledged; });
}

/// Whether the server stayed silent for so long after the client's flight that a rejection would have come.
bool is_late(const HandshakeEvidence& evidence, const Flight& finish, Duration time) {
  const auto acknowledged = evidence.streams[Side::client].find_ack_time(finish.range.end);
  return acknowledged && time - *acknowledged >= min_significant_silence;
}

Completion assess_opaque_alert(const HandshakeEvidence& evidence, const Flight& finish) {
  const ReassembledStream& client = evidence.streams[Side::client];
  const ReassembledStream::Transmission& alert =
      *evidence.streams[Side::server].find_transmission(evidence.transcript.reply.range.begin);
  if (is_late(evidence, finish, alert.segment.time)) return Completion::complete;
  const std::size_t received_bytes = alert.ack_position.value_or(0);
  const bool has_received_more = received_bytes > finish.range.end;
  if (!evidence.transcript.has_client_certificate) {
    return has_received_more ? Completion::complete : Completion::alert_ambiguous;
  }
  // The alert may answer the client's own close, unless the server then resets because it has not read that.
  const bool has_received_close =
      received_bytes > client.sent_bytes || (evidence.transcript.has_client_close_notify && has_received_more);
  return has_received_close && !evidence.get_signals(Side::server).reset ? Completion::alert_ambiguous
                                                                         : Completion::certificate_rejected;
}

Completion assess_silence(const HandshakeEvidence& evidence, const Flight& finish) {
  const bool is_server_closing = evidence.find_first_closer() == Side::server;
  if (is_late(evidence, finish, evidence.get_end_time())) return Completion::complete;
  if (!evidence.transcript.has_client_certificate) {
    const bool is_reset = is_server_closing && evidence.get_signals(Side::server).reset;
    return is_reset && !HandshakeEvidence::is_acknowledged(finish) ? Completion::last_flight_unacknowledged
                                                                   : Completion::complete;
  }
  const bool has_client_closed =
      evidence.transcript.has_client_close_notify || evidence.streams[Side::client].may_hide_fin();
  return is_server_closing && !has_client_closed ? Completion::certificate_dropped
                                                 : Completion::certificate_unconfirmed;
}

}  // namespace

Completion assess_completion(const HandshakeEvidence& evidence) {
  using enum ServerReply::Kind;
  const Transcript& transcript = evidence.transcript;
  if (transcript.alert || transcript.late_alert) return Completion::aborted;
  const Flight* finish = evidence.connection.find_flight(FlightKind::client_finish);
  if (!transcript.has_last_flight) {
    // The capture lacks the flight, but the server's answer to it is known.
    const bool is_reply_delivered = evidence.streams[Side::server].acknowledged >= transcript.reply.range.end;
    const bool is_tls13_reply = is_tls13(evidence.connection.get_version());
    const bool may_have_finished = transcript.is_client_finish_hidden || (finish != nullptr && finish->ended);
    if (may_have_finished && transcript.reply.kind == data && (is_tls13_reply || is_reply_delivered)) {
      return Completion::complete;
    }
    return Completion::unfinished;
  }

  if (transcript.reply.kind == data) return Completion::complete;
  const Flight& last = evidence.connection.flights.back();
  if (last.from == Side::client && transcript.reply.kind == opaque_alert) return assess_opaque_alert(evidence, last);
  if (is_stuck_retransmitting(last)) return Completion::last_flight_unacknowledged;
  if (last.from == Side::server) return Completion::complete;
  if (transcript.reply.kind == none) return assess_silence(evidence, last);
  return transcript.has_client_certificate ? Completion::certificate_unconfirmed : Completion::complete;
}

}  // namespace pqshake::capture
