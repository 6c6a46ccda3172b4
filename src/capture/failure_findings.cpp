#include <algorithm>
#include <ranges>

#include "capture/findings.h"
#include "capture/message_findings.h"
#include "capture/names.h"
#include "capture/record_cipher.h"

namespace pqshake::capture {
namespace {

constexpr std::size_t java_max_message_bytes = 32'768;
constexpr std::size_t openssl_max_chain_bytes = 102'400;

class FailureDiagnosis {
 public:
  FailureDiagnosis(FindingList& findings, const HandshakeEvidence& evidence)
      : findings_{findings}, evidence_{evidence}, connection_{evidence.connection}, transcript_{evidence.transcript} {}

  void add_findings(Completion completion) {
    if (has_unknown_framing() && completion != Completion::aborted) {
      return findings_.add_note("framing", {},
                                "TLS runs inside another protocol's framing here, which pqshake does not read. Sizes "
                                "may include that protocol's bytes, and the outcome is unknown.");
    }
    const bool is_group_invalid = add_message_problems(findings_, connection_);
    if (completion == Completion::aborted) return add_alert(is_group_invalid);
    if (completion == Completion::unfinished) return add_unfinished();
    if (completion == Completion::certificate_rejected) return add_rejected_certificate();
    if (completion == Completion::alert_ambiguous) {
      return findings_.add_note("unconfirmed", {},
                                "The server's only answer to the client's last flight is an encrypted alert. That is a "
                                "rejection or an orderly close: a key log would tell which.");
    }
    add_all_delivery_problems();
    if (completion == Completion::certificate_dropped && !findings_.has_problem()) {
      findings_.add_problem(is_reset_by(Side::server) ? "reset" : "closed", Side::server,
                            "The server asked for a client certificate, and {} the connection without answering it.",
                            is_reset_by(Side::server) ? "reset" : "closed");
    } else if (completion == Completion::last_flight_unacknowledged || findings_.has_problem()) {
      add_close();
    }
    if (findings_.has_problem()) return;
    findings_.add_note("unconfirmed", {}, "{} A longer capture of both directions would tell.",
                       completion == Completion::last_flight_unacknowledged
                           ? "The last flight was sent again, and the capture does not show that it arrived."
                           : "The client's last flight seems to answer a request for its certificate, and the capture "
                             "does not show whether the server accepted that.");
  }

 private:
  /// Records that follow another protocol's bytes, and are then interrupted by more of them.
  [[nodiscard]] bool has_unknown_framing() const {
    const Flight& hello = connection_.flights.front();
    if (hello.range.begin == 0) return false;
    const bool is_any_malformed = std::ranges::any_of(connection_.flights, [](const Flight& flight) {
      return std::ranges::any_of(flight.messages, &Message::malformed);
    });
    if (transcript_.not_tls == Side::client || is_any_malformed) return true;
    return transcript_.not_tls && (connection_.flights.size() > 1 || has_binary_prefix(hello));
  }

  /// STARTTLS and CONNECT wait for an answer, and the PROXY protocol's header has a signature.
  [[nodiscard]] bool has_binary_prefix(const Flight& hello) const {
    const ReassembledStream& client = evidence_.streams[Side::client];
    const bool shares_segment = client.find_transmission(hello.range.begin)->segment.range.begin < hello.range.begin;
    const bool is_proxy_header = std::ranges::starts_with(client.bytes, std::string_view{"PROXY "}) ||
                                 std::ranges::starts_with(client.bytes, std::string_view{"\r\n\r\n"});
    return shares_segment && !is_proxy_header;
  }

  void add_alert(bool is_group_invalid) {
    const Alert alert = transcript_.alert ? *transcript_.alert : *transcript_.late_alert;
    // An end that gives up waiting is not the cause of the wait.
    if (alert.description == close_notify || alert.description == user_canceled) add_stall_problems();
    const bool has_other_cause = findings_.has_problem() && !findings_.has_problem_with("malformed");
    const std::optional<Side> cause = is_group_invalid  ? std::optional{Side::server}
                                      : has_other_cause ? std::nullopt
                                                        : std::optional{alert.from};
    const std::string size =
        transcript_.opaque_alert_bytes > 0 ? std::format(" of {} bytes", transcript_.opaque_alert_bytes) : "";
    findings_.add_problem(
        "alert", cause, "The {} ended the handshake with {}.{}", get_name(alert.from),
        alert.description ? "the alert " + get_alert_name(*alert.description) : "an encrypted alert" + size,
        alert.description ? "" : " A key log would name it.");
    if (alert.from == Side::client) {
      add_chain_size_note();
    } else if (alert.description) {
      add_offer_note(findings_, connection_, *alert.description);
    }
  }

  void add_rejected_certificate() {
    findings_.add_problem("alert", Side::server,
                          "The server asked for a client certificate, and answered the client's last flight with "
                          "nothing but an encrypted alert{}: it did not accept the handshake. A key log would name the "
                          "alert.",
                          evidence_.streams[Side::server].get_close_time() ? " and a close" : "");
  }

  void add_chain_size_note() {
    const Flight* flight = connection_.find_flight(FlightKind::server);
    if (flight == nullptr) return;
    const Message* certificate = flight->find_message(MessageType::certificate);
    const std::size_t bytes = certificate ? certificate->bytes : flight->range.get_size();
    const auto& records = connection_.flights.back().records;
    const bool has_java_padding =
        !records.empty() && records.back().range.get_size() == get_record_sizes(0).alert + java_padding_bytes;
    if (bytes <= (has_java_padding ? java_max_message_bytes : openssl_max_chain_bytes)) return;
    findings_.add_note("chain_size", {}, "The {} has {} bytes. {}",
                       certificate ? "server's Certificate" : "server flight", bytes,
                       has_java_padding ? "The alert is padded as Java's are, and Java refuses a message above 32,768 "
                                          "bytes unless jdk.tls.maxHandshakeMessageSize is raised."
                                        : "OpenSSL refuses a chain above 102,400 bytes unless "
                                          "SSL_CTX_set_max_cert_list raises that limit.");
  }

  void add_unfinished() {
    if (transcript_.not_tls) {
      findings_.add_problem("not_tls", transcript_.not_tls,
                            "The {} sent bytes that are not TLS where a record was due.",
                            get_name(*transcript_.not_tls));
    } else if (evidence_.cutoff.reason != Cutoff::Reason::nothing_more) {
      return add_limit_note(findings_, evidence_.cutoff.reason);
    } else {
      add_stall_problems();
    }
    if (may_have_finished_unseen() && !findings_.has_problem()) {
      return findings_.add_note("unconfirmed", {},
                                "The end of the handshake lies in bytes that the capture lacks. A capture of whole "
                                "packets, without a filter, would tell the outcome.");
    }
    add_close();
    if (findings_.has_problem() || find_unanswered_hello() != nullptr) return;
    const Flight& last = connection_.flights.back();
    const Duration end = evidence_.get_end_time();
    findings_.add_note("unfinished", {},
                       "The capture holds no more of this handshake: it ends {:.1f} ms after the {} began.",
                       to_ms(end - last.get_first_time().value_or(end)), get_title(last.kind));
  }

  [[nodiscard]] bool may_have_finished_unseen() const {
    const Flight* finish = connection_.find_flight(FlightKind::client_finish);
    const bool is_server_finish_hidden =
        finish != nullptr && finish->ended &&
        (transcript_.reply.kind != ServerReply::Kind::none || !evidence_.is_direction_captured(Side::server));
    return transcript_.is_client_finish_hidden || is_server_finish_hidden;
  }

  void add_stall_problems() {
    if (const Flight* hello = find_unanswered_hello()) add_unanswered_hello(*hello);
    add_all_delivery_problems();
  }

  void add_all_delivery_problems() {
    for (const Flight& flight : connection_.flights) add_delivery_problems(findings_, evidence_, flight);
  }

  [[nodiscard]] const Flight* find_unanswered_hello() const {
    const auto last = std::ranges::find_if(connection_.flights | std::views::reverse,
                                           [](const Flight& flight) { return flight.kind != FlightKind::alert; });
    const bool is_hello = last->kind == FlightKind::client_hello || last->kind == FlightKind::second_hello;
    return is_hello ? &*last : nullptr;
  }

  void add_unanswered_hello(const Flight& hello) {
    const Duration end = evidence_.get_end_time();
    const Duration waited = end - hello.get_first_time().value_or(end);
    const bool is_split = hello.wire.size() > 1 || hello.missing_bytes > 0;
    const std::string shape = hello.frames.size() > 1 ? std::format("was split over {} segments", hello.wire.size())
                              : is_split              ? "needs more than one segment"
                                                      : "fits one segment";
    const std::string subject = std::format("The {} {} and got no answer", get_title(hello.kind), shape);
    const std::string_view code = is_split ? "split_hello_unanswered" : "hello_unanswered";
    if (!evidence_.is_direction_captured(Side::server)) {
      return findings_.add_note(code, {}, "{} in this capture, which holds no packet from the server.", subject);
    }
    if (add_uncaptured_answer()) return;

    const bool has_server_closed = evidence_.find_first_closer() == Side::server;
    const bool is_acknowledged = HandshakeEvidence::is_acknowledged(hello);
    const bool is_silence_evident = evidence_.has_bare_acks() || is_acknowledged || !hello.repeats.empty();
    const bool is_problem =
        has_server_closed || hello.repeats.size() > 1 || (waited >= min_significant_silence && is_silence_evident);
    if (!is_problem) {
      return findings_.add_note(code, {}, "{} in {:.1f} ms, when {}; {} of its {} bytes were acknowledged.", subject,
                                to_ms(waited),
                                evidence_.find_first_closer() ? "the client closed"
                                : is_silence_evident || waited < min_significant_silence
                                    ? "the capture ends"
                                    : "the capture ends, but it has no bare ACK and so seems filtered",
                                hello.acknowledged_bytes, hello.range.get_size());
    }
    const bool has_arrived = is_acknowledged || (has_server_closed && hello.repeats.empty());
    const bool is_hello_cut = hello.range.end > evidence_.streams[Side::client].sent_bytes && !has_server_closed;
    const auto cause = has_arrived && !is_hello_cut ? std::optional{Side::server} : std::nullopt;
    const bool is_oversize = connection_.get_client_hello().bytes > 4096;
    findings_.add_problem(code, cause, "{} in {:.1f} ms; {} of its {} bytes were acknowledged.{}", subject,
                          to_ms(waited), hello.acknowledged_bytes, hello.range.get_size(),
                          !cause        ? ""
                          : is_oversize ? " A server or proxy that limits the size of a hello behaves so."
                          : is_split ? " A server or middlebox that needs the hello in one segment behaves so: try a "
                                       "classical group."
                                     : "");
  }

  /// The sequence numbers may show that the server did answer.
  bool add_uncaptured_answer() {
    const ReassembledStream& server = evidence_.streams[Side::server];
    if (server.sent_bytes <= server.seen.get_extent()) return false;
    const std::size_t bytes = server.sent_bytes - server.seen.get_extent();
    const bool is_lost_on_path =
        server.acknowledged <= server.seen.get_extent() && evidence_.find_first_closer() &&
        evidence_.get_end_time() - connection_.flights.back().get_first_time().value_or(Duration{}) >=
            min_significant_silence;
    if (is_lost_on_path) {
      findings_.add_problem("missing", {},
                            "The server answered with {} bytes, as its sequence numbers show, but none reached the "
                            "client. If its segments are of full size, look for a path MTU black hole.",
                            bytes);
    } else {
      findings_.add_note("missing", {}, "The server answered with {} bytes that the capture lacks.", bytes);
    }
    return true;
  }

  [[nodiscard]] bool is_reset_by(Side side) const {
    return evidence_.get_signals(side).reset == evidence_.streams[side].get_close_time();
  }

  void add_close() {
    const auto side = evidence_.find_first_closer();
    if (!side) return;
    const bool is_reset = is_reset_by(*side);
    const double after_ms =
        to_ms(evidence_.get_end_time() - connection_.flights.front().get_first_time().value_or(Duration{}));
    const std::string text =
        is_reset
            ? std::format("The {} (or a box on its side) reset the connection {:.1f} ms after the ClientHello.",
                          get_name(*side), after_ms)
            : std::format("The {} closed the connection {:.1f} ms after the ClientHello, before the handshake ended.",
                          get_name(*side), after_ms);
    const std::string_view code = is_reset ? "reset" : "closed";
    // An end that gives up on a fault is not its cause.
    const bool is_path_at_fault = findings_.has_problem_with("full_size_repeats") ||
                                  findings_.has_problem_with("missing") || findings_.has_problem_with("unacknowledged");
    if (is_path_at_fault || (findings_.has_problem() && !findings_.blames_side(*side)))
      return findings_.add_note(code, {}, "{}", text);
    // The peer may have sent an alert or closed first, unseen.
    const ReassembledStream& peer = evidence_.streams[get_peer(*side)];
    const bool is_peer_visible = evidence_.is_direction_captured(get_peer(*side)) &&
                                 peer.sent_bytes <= peer.seen.get_extent() && !peer.may_hide_fin();
    // An end that waited for the rest of a flight did not cause the wait.
    const Flight& last = connection_.flights.back();
    const bool has_timed_out =
        (last.from == *side ? last.ended : !last.ended || last.missing_bytes > 0) &&
        evidence_.get_end_time() - last.get_last_time().value_or(Duration{}) >= min_significant_silence;
    findings_.add_problem(code, is_peer_visible && !has_timed_out ? side : std::nullopt, "{}{}", text,
                          has_timed_out ? std::format(" It had been waiting for the {}.", get_name(get_peer(*side)))
                          : is_peer_visible
                              ? ""
                              : std::format(" The capture lacks what the {} sent last.", get_name(get_peer(*side))));
  }

  FindingList& findings_;
  const HandshakeEvidence& evidence_;
  const CapturedHandshake& connection_;
  const Transcript& transcript_;
};

}  // namespace

void add_failure_findings(FindingList& findings, const HandshakeEvidence& evidence, Completion completion) {
  FailureDiagnosis{findings, evidence}.add_findings(completion);
}

}  // namespace pqshake::capture
