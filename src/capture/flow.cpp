#include "capture/flow.h"

#include <algorithm>
#include <bit>

#include "capture/findings.h"
#include "capture/flights.h"
#include "capture/framing.h"
#include "capture/record_reader.h"
#include "capture/segments.h"

namespace pqshake::capture {
namespace {

// Completion shows in the fourth turn at the earliest. Later analyses are spaced exponentially, to keep time linear.
bool is_turn_worth_analysis(unsigned turns) { return turns >= 4 && (turns <= 8 || std::has_single_bit(turns)); }

/// The server's first record after a TLS 1.3 handshake may still be a rejection.
bool is_final(const CapturedHandshake& connection, const Transcript& transcript) {
  const Flight& last = connection.flights.back();
  const bool is_confirmed = transcript.reply.kind == ServerReply::Kind::data ||
                            (last.from == Side::server && HandshakeEvidence::is_acknowledged(last));
  return connection.complete && connection.has_last_flight && is_confirmed;
}

bool are_streams_closed(const ControlState& one, const ControlState& other) {
  return one.reset || other.reset || (one.fin && other.fin);
}

// What is missing may yet come, even after a reset that crossed it.
bool has_gap(const CapturedHandshake& connection) {
  return std::ranges::any_of(connection.flights, [](const Flight& flight) { return flight.missing_bytes > 0; });
}

/// A ServerHello without a ClientHello, or bytes for port 443 that start after a gap.
bool lacks_client_hello(const ReassembledStream& stream, std::uint16_t receiver_port) {
  constexpr std::uint16_t https = 443;
  const bool opens_with_gap =
      stream.signals.syn && stream.seen.get_extent() > 0 && stream.seen.count_missing({0, 1}) > 0;
  return (receiver_port == https && opens_with_gap) || find_first_record(stream, Side::server).has_value();
}

std::string_view identify_unread_kind(const PerSide<ReassembledStream>& streams, std::string_view framing) {
  for (const Side side : {Side::client, Side::server}) {
    const ReassembledStream& stream = streams[side];
    const ByteView start = stream.get_run_from(0);
    const bool is_one_direction = streams[get_peer(side)].signals.packets == 0;
    if (is_one_direction && find_first_record(stream, Side::server)) return "TLS with the server's direction only";
    const bool is_cut = stream.signals.is_truncated && start.size() < record_header_bytes + message_header_bytes;
    if (is_cut && (start.empty() || ContentType{start.front()} == ContentType::handshake)) {
      return "cut by the snap length before any ClientHello";
    }
  }
  return framing;
}

}  // namespace

bool TcpFlow::add_segment(const protocol::TcpSegment& segment, std::uint64_t frame, Duration time) {
  latest_ = std::max(latest_, time);
  const std::size_t sender = get_endpoint_index(segment.source);
  const bool was_closed = is_closed();
  const bool new_turn = streams_.at(sender).add_segment(segment, frame, time - start_) && last_sender_ != sender;
  if (new_turn) last_sender_ = sender;
  const bool is_turn_of_interest = new_turn && is_turn_worth_analysis(++turns_);
  const bool grown = get_stored_bytes() >= next_analysis_bytes_;
  if (grown) next_analysis_bytes_ = 2 * get_stored_bytes();
  return is_turn_of_interest || grown || is_closed() != was_closed || is_full();
}

bool TcpFlow::is_closed() const {
  return are_streams_closed(streams_[0].get_control_state(), streams_[1].get_control_state());
}

bool TcpFlow::is_superseded_by(const protocol::TcpSegment& syn) const {
  return !streams_.at(get_endpoint_index(syn.source)).may_open_at(syn.seq);
}

TcpFlow::Analysis TcpFlow::analyze_handshake(SecretIndex& secrets, Duration now, Cutoff::Reason reason) const {
  const Cutoff cutoff{is_full() ? Cutoff::Reason::stream_limit : reason, std::max(now, latest_) - start_};
  PerSide<ReassembledStream> streams{
      {streams_[0].reassemble_bytes(streams_[1]), streams_[1].reassemble_bytes(streams_[0])}};
  const std::string_view framing = remove_framing(streams);
  Analysis reading = analyze_with_client(streams, 0, framing, secrets, cutoff);
  if (!reading.connection) {
    std::swap(streams[Side::client], streams[Side::server]);
    reading = analyze_with_client(streams, 1, framing, secrets, cutoff);
  }
  if (!reading.connection) {
    reading.settled = is_closed() || get_stored_bytes() > 2 * max_preamble_bytes;
    reading.lacks_hello_start = lacks_client_hello(streams[Side::client], ends_[0].port) ||
                                lacks_client_hello(streams[Side::server], ends_[1].port);
    reading.unread_kind = identify_unread_kind(streams, framing);
  }
  reading.settled |= is_full();
  return reading;
}

TcpFlow::Analysis TcpFlow::analyze_with_client(const PerSide<ReassembledStream>& streams, std::size_t client,
                                               std::string_view framing, SecretIndex& secrets, Cutoff cutoff) const {
  const auto start = find_first_record(streams[Side::client], Side::client);
  auto transcript = start ? read_flights(streams, *start, secrets) : std::nullopt;
  if (!transcript) return {};

  CapturedHandshake connection{.client = ends_.at(client),
                               .server = ends_.at(1 - client),
                               .first_frame = first_frame_,
                               .start = start_,
                               .flights = std::move(transcript->flights),
                               .alert = transcript->alert,
                               .framing = framing,
                               .has_last_flight = transcript->has_last_flight,
                               .has_secrets = transcript->has_secrets};
  const ControlState& client_signals = streams[Side::client].signals;
  const ControlState& server_signals = streams[Side::server].signals;
  if (client_signals.syn && server_signals.syn) {
    connection.tcp_time = std::chrono::abs(*server_signals.syn - *client_signals.syn);
  }
  for (Flight& flight : connection.flights) {
    add_segments(flight, streams[flight.from], streams[get_peer(flight.from)].signals);
  }
  const HandshakeEvidence evidence{connection, *transcript, streams, cutoff};
  const Completion completion = assess_completion(evidence);
  connection.complete = completion == Completion::complete;
  connection.completion = completion;
  connection.has_client_certificate = transcript->has_client_certificate;
  connection.findings = collect_findings(evidence, completion);
  // After the client's own reset, the server's verdict on its certificate may still be on the way.
  const bool awaits_server =
      completion == Completion::certificate_unconfirmed && !server_signals.fin && !server_signals.reset;
  const bool is_over =
      (are_streams_closed(client_signals, server_signals) && !awaits_server) || is_final(connection, *transcript);
  const bool is_settled = is_over && !has_gap(connection);
  return {.connection = std::move(connection), .settled = is_settled};
}

}  // namespace pqshake::capture
