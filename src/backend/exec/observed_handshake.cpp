#include "backend/exec/observed_handshake.h"

#include <algorithm>
#include <format>
#include <map>

#include "capture/names.h"

namespace pqshake::exec {
namespace {

using capture::Flight;
namespace flag = protocol::flag;

constexpr std::uint8_t closing_flags = flag::fin | flag::rst;
// A server that has been silent for less than this may still be verifying the client's certificate.
constexpr Duration min_verification_window = std::chrono::milliseconds{10};

const RecordedPacket* find_flagged_packet(const RecordedFlow& connection, Side from, std::uint8_t flags) {
  const auto found = std::ranges::find_if(connection.packets, [&](const RecordedPacket& packet) {
    const bool is_visible = from == Side::client || packet.lateness;  // The client cannot see a lost packet.
    return packet.traced.direction == get_direction_from(from) && (packet.traced.flags & flags) != 0 && is_visible;
  });
  return found == connection.packets.end() ? nullptr : &*found;
}

Duration get_client_time(const TracedPacket& packet) {
  return packet.direction == Direction::up ? packet.sent : packet.arrived;
}

/// When `observer` had sent, or had received without a gap, the first `bytes` of the stream of `from`.
std::optional<Duration> find_transfer_time(const RecordedFlow& connection, Side from, std::size_t bytes,
                                           Side observer) {
  RangeSet received;
  for (const auto& [packet, raw, lateness] : connection.packets) {
    if (packet.direction != get_direction_from(from) || packet.payload_bytes == 0 || (observer != from && !lateness))
      continue;
    received.add_range({packet.seq - 1, packet.seq - 1 + packet.payload_bytes});
    if (received.get_run_from(0).end >= bytes) return observer == from ? packet.sent : packet.arrived;
  }
  return std::nullopt;
}

std::optional<capture::CapturedHandshake> dissect_frames(std::span<const capture::Frame> frames) {
  std::optional<capture::CapturedHandshake> found;
  const capture::KeyLog no_keys;
  capture::Dissector dissector{no_keys, [&](capture::CapturedHandshake handshake) { found = std::move(handshake); }};
  for (const capture::Frame& frame : frames) {
    dissector.add_frame(frame);
    if (found) break;
  }
  dissector.finish_flows();
  return found;
}

std::optional<capture::CapturedHandshake> dissect_flow(const RecordedFlow& connection) {
  return dissect_frames(make_client_frames(connection));
}

/// The completion according to every packet sent, since the path may have lost an alert and delivered the close.
capture::Completion assess_sent_packets(const RecordedFlow& connection) {
  std::vector<capture::Frame> frames;
  frames.reserve(connection.packets.size());
  for (const RecordedPacket& packet : connection.packets) {
    frames.push_back({frames.size() + 1, packet.traced.sent, packet.bytes});
  }
  const auto dissection = dissect_frames(frames);
  return dissection ? dissection->completion : capture::Completion::unfinished;
}

/// Whether the server's last record, an alert, followed the client's close more closely than the close followed the
/// client's certificate. It is then the reply to that close, since a rejection would have come earlier.
bool is_alert_reply_to_close(const RecordedFlow& connection, Duration certificate_arrival) {
  Duration alert_time{};
  for (const RecordedPacket& packet : connection.packets) {
    const TracedPacket& traced = packet.traced;
    if (traced.direction == Direction::down && traced.payload_bytes > 0 && !traced.retransmission) {
      alert_time = traced.sent;
    }
  }
  Duration close_arrival{};
  for (const RecordedPacket& packet : connection.packets) {
    const TracedPacket& traced = packet.traced;
    const bool may_close = traced.payload_bytes > 0 || (traced.flags & flag::fin) != 0;
    if (traced.direction == Direction::up && may_close && packet.lateness && traced.arrived <= alert_time) {
      close_arrival = std::max(close_arrival, traced.arrived);
    }
  }
  return close_arrival - certificate_arrival > std::max(min_verification_window, alert_time - close_arrival);
}

/// Why the server, which has closed the connection, seems to have rejected the client's certificate.
std::optional<std::string> describe_certificate_rejection(const ObservedHandshake& handshake) {
  using enum capture::Completion;
  if (!handshake.dissection->has_client_certificate) return std::nullopt;
  const capture::Completion seen_by_client = handshake.dissection->completion;
  switch (seen_by_client == certificate_unconfirmed ? assess_sent_packets(*handshake.connection) : seen_by_client) {
    case certificate_rejected:
      return "the server answered the client's certificate with an alert";
    case certificate_dropped:
      return "the server answered the client's certificate by closing the connection";
    case alert_ambiguous:
      if (is_alert_reply_to_close(*handshake.connection, *handshake.server_done)) return std::nullopt;
      return "the server answered the client's certificate with an alert, which may only be its reply to the "
             "client's immediate close; keep the client connected for longer to tell";
    default:
      return std::nullopt;
  }
}

std::string describe_alert(const capture::Alert& alert) {
  return std::format(
      "the {} sent {}", get_name(alert.from),
      alert.description ? "the alert " + capture::get_alert_name(*alert.description) : "an encrypted alert");
}

/// The time of the failure runs from the connection's first SYN.
std::optional<Failure> find_failure(const ObservedHandshake& handshake) {
  const RecordedFlow& connection = *handshake.connection;
  if (handshake.dissection && handshake.dissection->alert) {
    const Duration at = handshake.dissection->flights.back().get_last_time().value_or(Duration{});
    return Failure{at, describe_alert(*handshake.dissection->alert)};
  }
  if (const RecordedPacket* close = find_flagged_packet(connection, Side::server, closing_flags)) {
    const Duration at = close->traced.arrived;
    if (!handshake.connected) return Failure{at, std::format("nothing listens on port {}", connection.server.port)};
    if (close->traced.trigger == Trigger::path) return Failure{at, "the connection was reset"};
    if (handshake.dissection && (!handshake.server_done || close->traced.sent < *handshake.server_done)) {
      return Failure{at, "the server closed the connection during the handshake"};
    }
    if (!handshake.dissection) return Failure{at, "the connection ended without a ClientHello"};
    if (auto reason = describe_certificate_rejection(handshake)) return Failure{at, std::move(*reason)};
  }
  const RecordedPacket* close = find_flagged_packet(connection, Side::client, closing_flags);
  if (close == nullptr || handshake.client_done) return std::nullopt;
  return Failure{close->traced.sent, handshake.dissection ? "the client closed the connection during the handshake"
                                                          : "the connection ended without a ClientHello"};
}

ObservedHandshake observe_handshake(const RecordedFlow& connection,
                                    std::optional<capture::CapturedHandshake> dissection) {
  ObservedHandshake handshake{&connection, connection.opened, std::move(dissection)};
  if (const RecordedPacket* answer = find_flagged_packet(connection, Side::server, flag::syn))
    handshake.connected = answer->traced.arrived;
  if (handshake.dissection && handshake.dissection->has_last_flight) {
    const Flight& last = handshake.dissection->flights.back();
    handshake.client_done = find_transfer_time(connection, last.from, last.range.end, Side::client);
    handshake.server_done = find_transfer_time(connection, last.from, last.range.end, Side::server);
  }
  handshake.failure = find_failure(handshake);
  const bool is_accepted = handshake.client_done && handshake.server_done &&
                           (!handshake.dissection->has_client_certificate || handshake.dissection->complete ||
                            find_flagged_packet(connection, Side::server, closing_flags) != nullptr);
  const RecordedPacket* reset = find_flagged_packet(connection, Side::client, flag::rst);
  const bool is_reset_delivered = reset != nullptr && reset->lateness;
  handshake.is_final = handshake.failure || is_accepted || is_reset_delivered;
  return handshake;
}

/// A client whose SYN gets no answer may try a second connection. The wait for the first is part of its time.
void rebase_on_first_attempt(ObservedHandshake& handshake, std::span<const RecordedFlow> connections) {
  const RecordedFlow& timed = *handshake.connection;
  const auto first = std::ranges::find_if(connections, [&](const RecordedFlow& other) {
    const RecordedPacket* answer = find_flagged_packet(other, Side::server, flag::syn | flag::rst);
    const bool is_unanswered = answer == nullptr || other.opened + answer->traced.arrived >
                                                        timed.opened + handshake.connected.value_or(Duration{});
    return &other == &timed || (other.server == timed.server && is_unanswered);
  });
  handshake.origin = first->opened;
  const Duration origin_offset = timed.opened - handshake.origin;
  for (auto* time : {&handshake.connected, &handshake.client_done, &handshake.server_done}) {
    if (*time) **time += origin_offset;
  }
  if (handshake.failure) handshake.failure->at += origin_offset;
}

}  // namespace

std::optional<ObservedHandshake> find_timed_handshake(std::span<const RecordedFlow> connections,
                                                      std::size_t handshake_number) {
  std::vector<ObservedHandshake> handshakes;
  const RecordedFlow* flow_without_hello = nullptr;
  for (const RecordedFlow& connection : connections) {
    if (auto dissection = dissect_flow(connection)) {
      handshakes.push_back(observe_handshake(connection, std::move(dissection)));
    } else if (flow_without_hello == nullptr) {
      flow_without_hello = &connection;
    }
  }
  if (handshakes.size() < handshake_number)
    return flow_without_hello ? std::optional{observe_handshake(*flow_without_hello, std::nullopt)} : std::nullopt;

  std::multimap<Instant, ObservedHandshake*> by_hello;
  for (ObservedHandshake& handshake : handshakes) {
    by_hello.emplace(handshake.origin + handshake.dissection->flights.front().get_first_time().value_or(Duration{}),
                     &handshake);
  }
  ObservedHandshake& chosen = *std::next(by_hello.begin(), static_cast<std::ptrdiff_t>(handshake_number) - 1)->second;
  if (handshake_number == 1) rebase_on_first_attempt(chosen, connections);
  return std::move(chosen);
}

std::size_t count_handshakes(std::span<const RecordedFlow> connections) {
  return std::ranges::count_if(connections,
                               [](const RecordedFlow& connection) { return dissect_flow(connection).has_value(); });
}

std::vector<capture::Frame> make_client_frames(const RecordedFlow& connection) {
  std::vector<capture::Frame> frames;
  for (const RecordedPacket& packet : connection.packets) {
    if (packet.traced.direction == Direction::down && !packet.lateness) continue;
    frames.push_back({0, connection.opened.time_since_epoch() + get_client_time(packet.traced), packet.bytes});
  }
  std::ranges::stable_sort(frames, {}, &capture::Frame::time);
  for (std::uint64_t number = 0; capture::Frame& frame : frames) frame.number = ++number;
  return frames;
}

}  // namespace pqshake::exec
