#include "capture/quic_findings.h"

#include <algorithm>
#include <ranges>

#include "base/text.h"
#include "capture/finding_list.h"
#include "capture/message_findings.h"
#include "capture/names.h"
#include "capture/quic_completion.h"
#include "capture/quic_flights.h"
#include "capture/quic_stalls.h"

namespace pqshake::capture {
namespace {

// RFC 9000, section 20.1.
constexpr std::uint64_t quic_no_error = 0x00;
constexpr std::uint64_t quic_application_error = 0x0c;
constexpr std::uint64_t first_crypto_error = 0x100;

std::string format_datagram_count(std::size_t count) {
  return count == 1 ? "1 datagram" : std::format("{} datagrams", count);
}

bool is_orderly_close(const QuicClose& close) {
  return close.is_from_application || close.error_code == quic_no_error || close.error_code == quic_application_error;
}

std::optional<std::uint8_t> get_close_alert(const QuicClose& close) {
  const bool is_alert = !close.is_from_application && close.error_code >> 8U == first_crypto_error >> 8U;
  return is_alert ? std::optional{static_cast<std::uint8_t>(close.error_code)} : std::nullopt;
}

Completion assess_quic_completion(const QuicLog& log, const CapturedHandshake& connection) {
  if (log.is_confirmed) return Completion::complete;
  if (log.close && !(connection.has_last_flight && is_orderly_close(*log.close))) return Completion::aborted;
  if (has_opaque_confirmation(log)) return Completion::complete;
  if (!connection.has_last_flight) return Completion::unfinished;
  const Flight& finish = connection.flights.back();
  if (!finish.repeats.empty()) return Completion::last_flight_unacknowledged;
  // As over TCP, a server has no reason to reject a lone Finished.
  const bool is_lone_finished = finish.messages.size() == 1 && finish.missing_bytes == 0;
  return is_lone_finished && connection.find_flight(FlightKind::server) != nullptr
             ? Completion::complete
             : Completion::certificate_unconfirmed;
}

class QuicDiagnosis {
 public:
  QuicDiagnosis(const QuicLog& log, const CapturedHandshake& connection, const QuicStalls& stalls, Cutoff cutoff)
      : log_{log},
        connection_{connection},
        stalls_{stalls},
        cutoff_{cutoff},
        end_time_{log.close ? log.close->time : cutoff.at},
        has_server_datagram_{std::ranges::contains(log.datagrams, Side::server, &LoggedDatagram::from)} {}

  std::vector<CaptureFinding> collect_findings() && {
    if (!connection_.complete) add_failure_findings();
    add_opening_notes();
    add_hello_notes(findings_, connection_);
    add_stall_notes();
    for (const Flight& flight : connection_.flights) add_delivery_notes(flight);
    add_capture_notes();
    return std::move(findings_).take_findings();
  }

 private:
  void add_failure_findings() {
    const bool is_group_invalid = add_message_problems(findings_, connection_);
    if (log_.negotiable_versions) {
      const auto names = *log_.negotiable_versions | std::views::transform(get_quic_version_name);
      return findings_.add_problem("version_negotiation", {},
                                   "The server does not support QUIC {}, and the client tried no other version. The "
                                   "server lists: {}.",
                                   get_quic_version_name(log_.details.version), join_items(names, ", "));
    }
    if (connection_.completion == Completion::aborted) {
      // An end that gives up waiting is not the cause of the wait.
      if (!get_close_alert(*log_.close) && log_.close->from == Side::client) add_stall_problems();
      return add_close(is_group_invalid);
    }
    if (cutoff_.reason != Cutoff::Reason::nothing_more) return add_limit_note(findings_, cutoff_.reason);
    add_stall_problems();
    if (findings_.has_problem() || find_unanswered_hello() != nullptr) return;
    const Flight& last = connection_.flights.back();
    const bool has_opaque_client_packet =
        log_.has_packet(Side::client, QuicHeader::Type::handshake) && !log_.senders[Side::client].has_handshake_secret;
    if (connection_.has_last_flight || has_opaque_client_packet) {
      return findings_.add_note(
          "unconfirmed", {}, "The capture does not show that {}. {} would tell.",
          connection_.has_last_flight ? "the server accepted the client's last flight" : "the client finished",
          has_opaque_client_packet ? "A key log, or a longer capture of both directions,"
                                   : "A longer capture of both directions");
    }
    findings_.add_note("unfinished", {},
                       "The capture holds no more of this handshake: it ends {:.1f} ms after the {} began.",
                       to_ms(end_time_ - *last.get_first_time()), get_title(last.kind));
  }

  void add_close(bool is_group_invalid) {
    const QuicClose& close = *log_.close;
    const std::string reason =
        close.reason.empty() ? "" : std::format(" Its reason is \"{}\".", escape_control_characters(close.reason));
    if (const auto alert = get_close_alert(close)) {
      findings_.add_problem("alert", is_group_invalid ? Side::server : close.from,
                            "The {} ended the handshake with the alert {}.{}", get_name(close.from),
                            get_alert_name(*alert), reason);
      if (close.from == Side::server) add_offer_note(findings_, connection_, *alert);
      return;
    }
    const std::string text = std::format(
        "The {} closed the connection with {} {:.1f} ms after the ClientHello, before the handshake ended.{}",
        get_name(close.from),
        close.is_from_application ? std::format("application error {}", close.error_code)
                                  : get_quic_error_name(close.error_code),
        to_ms(close.time), reason);
    if (findings_.has_problem()) return findings_.add_note("closed", {}, "{}", text);
    const bool has_timed_out = close.time - *connection_.flights.back().get_last_time() >= min_significant_silence;
    findings_.add_problem("closed", has_timed_out ? std::nullopt : std::optional{close.from}, "{}", text);
  }

  void add_stall_problems() {
    if (const Flight* hello = find_unanswered_hello()) return add_unanswered_hello(*hello);
    const Flight& last = connection_.flights.back();
    if (last.from == Side::server && !log_.has_packet(Side::client, QuicHeader::Type::handshake)) {
      add_unreceived_answer(last);
    } else if (is_stuck(last) && has_server_datagram_ && last.repeats.size() > 1) {
      findings_.add_problem("unacknowledged", {}, "{} repeated the {}, and the handshake went no further.",
                            format_datagram_count(last.repeats.size()), get_title(last.kind));
    }
  }

  /// Whether the sender has retransmitted, and the capture went on for long enough to show a result.
  [[nodiscard]] bool is_stuck(const Flight& flight) const {
    return !flight.repeats.empty() && end_time_ - flight.repeats.front().time >= min_significant_silence;
  }

  [[nodiscard]] const Flight* find_unanswered_hello() const {
    const Flight& last = connection_.flights.back();
    const bool is_hello = last.kind == FlightKind::client_hello || last.kind == FlightKind::second_hello;
    return is_hello && !log_.has_packet(Side::client, QuicHeader::Type::handshake) ? &last : nullptr;
  }

  // A capture of one direction looks like a path that drops UDP, except that there the client keeps retransmitting.
  void add_unanswered_hello(const Flight& hello) {
    const bool is_split = hello.wire.size() > 1 || hello.missing_bytes > 0;
    const std::string_view code = is_split ? "split_hello_unanswered" : "hello_unanswered";
    const std::size_t hello_bytes = hello.quic->bytes.crypto + hello.missing_bytes;
    const std::string text = std::format(
        "The {} {} and got no answer in {:.1f} ms; {} of its {} bytes were acknowledged.", get_title(hello.kind),
        hello.wire.size() > 1 ? std::format("was split over {} datagrams", hello.wire.size())
        : is_split            ? "needs more than one datagram"
                              : "fits one datagram",
        to_ms(end_time_ - *hello.get_first_time()), hello.acknowledged_bytes, hello_bytes);
    const bool has_arrived = hello.acknowledged_bytes >= hello_bytes;
    const bool is_silent = has_arrived && end_time_ - log_.datagrams.back().segment.time >= min_significant_silence;
    const bool is_server_hidden = log_.has_new_server_id && !has_server_datagram_;
    if (is_server_hidden || !(is_stuck(hello) || is_silent)) {
      return findings_.add_note(
          code, {}, "{} {}", text,
          has_server_datagram_ ? "A longer capture would tell more." : "The capture holds no packet from the server.");
    }
    findings_.add_problem(
        code, {}, "{} {}", text,
        has_arrived ? "The server received all of it: either it sent no ServerHello, or its larger datagrams are lost."
        : has_server_datagram_ || log_.details.has_retry
            ? "The client kept retransmitting it."
            : "The client kept retransmitting it: UDP is blocked, or no QUIC server listens there.");
  }

  /// The client has sent no Handshake packet, so it may lack even the ServerHello.
  void add_unreceived_answer(const Flight& answer) {
    const Flight& hello = connection_.flights[connection_.flights.size() - 2];
    const bool has_client_repeated = !hello.repeats.empty() && hello.repeats.back().time > *answer.get_last_time() &&
                                     end_time_ - *answer.get_first_time() >= min_significant_silence;
    const bool has_client_ack = !log_.senders[Side::client].initial_acks.empty();
    if (!has_client_ack && (is_stuck(answer) || (has_client_repeated && hello.repeats.size() > hello.frames.size()))) {
      const bool is_large = answer.capacity > protocol::quic_min_datagram_bytes;
      findings_.add_problem("unacknowledged", {},
                            "The server answered in datagrams of up to {} bytes, and the client never acknowledged "
                            "one. {}",
                            answer.capacity,
                            is_large ? "The client has gone, or the path drops them, perhaps for their size."
                                     : "The client has gone, or the path drops them.");
    } else if (stalls_.amplification && !stalls_.amplification->pause && answer.quic->bytes.encrypted == 0 &&
               end_time_ - log_.datagrams.back().segment.time >= min_significant_silence) {
      findings_.add_problem("amplification_limit", {}, "{}", describe_amplification_stall());
    }
  }

  [[nodiscard]] std::string describe_amplification_stall() const {
    const QuicStall& stall = *stalls_.amplification;
    const std::string cause = std::format(
        "after {} bytes, at the amplification limit: until it has validated the client's address, it may send three "
        "times the {} bytes that it has received",
        stall.sent_bytes, stall.received_bytes);
    if (!stall.pause)
      return std::format("The server stopped {}. The capture holds no later part of its flight.", cause);
    return std::format(
        "The server stopped for {:.1f} ms {}. A smaller certificate chain or an address validation token avoids the "
        "wait.",
        to_ms(*stall.pause), cause);
  }

  void add_opening_notes() {
    if (log_.details.follows_version_negotiation) {
      findings_.add_note("version_negotiation", {},
                         "The server refused the client's first QUIC version, which costs a round trip. Times count "
                         "from the second attempt.");
    }
    if (log_.details.has_retry) {
      findings_.add_note("quic_retry", Side::server,
                         "The server sent a Retry packet to validate the client's address, which costs a round trip.");
    }
    if (log_.details.zero_rtt_packet_count > 0) {
      findings_.add_note("zero_rtt", {}, "The client sent early data in {} 0-RTT packet{}.",
                         log_.details.zero_rtt_packet_count, log_.details.zero_rtt_packet_count == 1 ? "" : "s");
    }
  }

  void add_stall_notes() {
    if (stalls_.amplification && !findings_.has_problem_with("amplification_limit"))
      findings_.add_note("amplification_limit", Side::server, "{}", describe_amplification_stall());
    if (!stalls_.window) return;
    findings_.add_note("window_stall", Side::server,
                       "The server flight stopped for {:.1f} ms after {} bytes, until the client answered: it exceeds "
                       "the server's congestion window, or is paced.",
                       to_ms(*stalls_.window->pause), stalls_.window->sent_bytes);
  }

  void add_delivery_notes(const Flight& flight) {
    if (!flight.repeats.empty() && !findings_.has_problem_with("unacknowledged")) {
      findings_.add_note("retransmission", {}, "{} repeated data of the {}.",
                         format_datagram_count(flight.repeats.size()), get_title(flight.kind));
    }
    if (flight.missing_bytes > 0)
      findings_.add_note("missing", {}, "The capture lacks {} bytes of the {}.", flight.missing_bytes,
                         get_title(flight.kind));
  }

  void add_capture_notes() {
    if (!has_server_datagram_ && (log_.has_new_server_id || log_.details.has_retry)) add_one_direction_note(findings_);
    for (const Side side : {Side::client, Side::server}) {
      const QuicSenderLog& sender = log_.senders[side];
      if (sender.is_truncated) add_snap_length_note(findings_, side);
      if (sender.malformed_count > 0) {
        findings_.add_note("malformed", {}, "{} from the {}'s address could not be read in full: {}.",
                           format_datagram_count(sender.malformed_count), get_name(side), sender.first_fault);
      }
    }
    if (log_.duplicate_count > 0 && 2 * log_.duplicate_count >= log_.datagrams.size()) add_duplicates_note(findings_);
    if (log_.has_offload) {
      findings_.add_note("offload", {},
                         "Some frames were captured before segmentation offload (or after reassembly). The datagrams "
                         "in them are counted one by one.");
    }
    if (!log_.has_secrets) return;
    for (const Flight& flight : connection_.flights) {
      const QuicSenderLog& sender = log_.senders[flight.from];
      const bool has_handshake_packets = flight.kind == FlightKind::server || flight.kind == FlightKind::client_finish;
      const bool is_opaque = sender.handshake_stream.get_ranges().get_extent() == 0 && flight.quic->bytes.encrypted > 0;
      if (!has_handshake_packets || !is_opaque || sender.is_truncated) continue;
      if (sender.has_handshake_secret) return add_wrong_keys_note(findings_);
      add_missing_secret_note(findings_, flight);
    }
  }

  const QuicLog& log_;
  const CapturedHandshake& connection_;
  const QuicStalls& stalls_;
  Cutoff cutoff_;
  Duration end_time_;
  bool has_server_datagram_;
  FindingList findings_;
};

}  // namespace

std::optional<CapturedHandshake> analyze_quic_handshake(const QuicLog& log, Cutoff cutoff) {
  CapturedHandshake connection{.client = log.client,
                               .server = log.server,
                               .first_frame = log.first_frame,
                               .start = log.start,
                               .flights = read_quic_flights(log),
                               .has_secrets = log.has_secrets,
                               .quic = log.details};
  if (connection.flights.empty()) return std::nullopt;
  QuicStalls stalls;
  for (Flight& flight : connection.flights) {
    if (flight.kind != FlightKind::server) continue;
    stalls = find_quic_stalls(log, flight);
    flight.quic->amplification = stalls.budget;
  }
  const Flight& last = connection.flights.back();
  connection.has_last_flight = last.kind == FlightKind::client_finish && last.ended;
  connection.has_client_certificate = last.kind == FlightKind::client_finish && last.messages.size() > 1;
  connection.completion = assess_quic_completion(log, connection);
  connection.complete = connection.completion == Completion::complete;
  if (connection.completion == Completion::aborted) {
    if (const auto alert = get_close_alert(*log.close)) connection.alert = Alert{log.close->from, alert};
  }
  connection.findings = QuicDiagnosis{log, connection, stalls, cutoff}.collect_findings();
  return connection;
}

}  // namespace pqshake::capture
