#include "capture/connection.h"

#include <algorithm>

namespace pqshake::capture {

const Message* Flight::find_message(MessageType type) const {
  const auto found = std::ranges::find(messages, type, &Message::type);
  return found == messages.end() ? nullptr : &*found;
}

std::size_t Flight::count_ip_bytes() const {
  std::size_t total = 0;
  for (const CapturedSegment& segment : wire) total += segment.get_ip_bytes();
  return total;
}

std::size_t Flight::get_headroom() const {
  if (wire.empty()) return 0;
  const std::size_t used = range.end - wire.back().range.begin - (quic ? quic->count_padding(wire.back().range) : 0);
  return capacity - std::min(capacity, used);
}

std::int64_t Flight::count_spare_window_bytes(int window) const {
  if (quic) return static_cast<std::int64_t>(compute_quic_initial_window(capacity) - range.get_size());
  const int room = count_spare_window_segments(window);
  if (room >= 0) return static_cast<std::int64_t>(get_headroom() + room * capacity);
  return -static_cast<std::int64_t>(range.count_overlap({wire[window].range.begin, range.end}));
}

bool Flight::carries_bytes(const CapturedSegment& segment, Range bytes) const {
  return (quic ? quic->count_crypto_bytes(segment.range, bytes) : segment.range.count_overlap(bytes)) > 0;
}

std::size_t Flight::count_carriers(std::span<const CapturedSegment> segments, const Message& message) const {
  return std::ranges::count_if(segments,
                               [&](const CapturedSegment& segment) { return carries_bytes(segment, message.range); });
}

std::optional<std::array<std::size_t, 2>> Flight::find_segment_span(Range bytes) const {
  std::optional<std::array<std::size_t, 2>> span;
  for (std::size_t number = 1; const CapturedSegment& segment : wire) {
    if (carries_bytes(segment, bytes)) span = {span ? span->front() : number, number};
    ++number;
  }
  return span;
}

std::optional<std::array<std::size_t, 2>> Flight::find_server_name_segments() const {
  const Message* hello = find_message(MessageType::client_hello);
  const MessageItem* name = hello ? hello->find_item(MessageItem::Kind::server_name) : nullptr;
  return name ? find_segment_span(name->range) : std::nullopt;
}

std::optional<Duration> Flight::get_first_time() const {
  if (frames.empty()) return std::nullopt;
  return std::ranges::min(frames, {}, &CapturedSegment::time).time;
}

std::optional<Duration> Flight::get_last_time() const {
  if (frames.empty()) return std::nullopt;
  return std::ranges::max(frames, {}, &CapturedSegment::time).time;
}

const Flight* CapturedHandshake::find_flight(FlightKind kind) const {
  const auto found = std::ranges::find(flights, kind, &Flight::kind);
  return found == flights.end() ? nullptr : &*found;
}

const Message* CapturedHandshake::find_hello(FlightKind kind) const {
  const Flight* flight = find_flight(kind);
  if (flight == nullptr) return nullptr;
  return flight->find_message(flight->from == Side::client ? MessageType::client_hello : MessageType::server_hello);
}

std::optional<GroupId> CapturedHandshake::get_group() const {
  const Flight* flight = find_flight(FlightKind::server);
  if (flight == nullptr) return std::nullopt;
  for (const Message& message : flight->messages) {
    if (message.facts.chosen_group) return message.facts.chosen_group;
  }
  return std::nullopt;
}

std::uint16_t CapturedHandshake::get_version() const {
  const Message* answer = find_hello(FlightKind::server);
  return answer ? answer->facts.version : 0;
}

std::optional<bool> CapturedHandshake::is_post_quantum() const {
  if (get_version() == 0) return std::nullopt;
  if (!is_tls13(get_version())) return false;  // No post-quantum group is defined for earlier versions.
  if (get_group()) return is_post_quantum_group(*get_group());
  return find_hello(FlightKind::server)->whole ? std::optional{false} : std::nullopt;
}

bool CapturedHandshake::offers_post_quantum() const {
  const Message& message = get_client_hello();
  return std::ranges::any_of(message.facts.offered_groups, is_post_quantum_group) ||
         std::ranges::any_of(message.material, is_post_quantum_group, &MessageItem::group);
}

bool CapturedHandshake::is_resumed() const {
  if (get_version() == 0) return false;
  const Message* answer = find_hello(FlightKind::server);
  if (is_tls13(answer->facts.version)) return answer->facts.pre_shared_key;
  const auto& records = find_flight(FlightKind::server)->records;
  return std::ranges::find(records, ContentType::change_cipher_spec, &Record::type) != records.end();
}

bool CapturedHandshake::has_problem() const {
  return std::ranges::find(findings, CaptureFinding::Severity::problem, &CaptureFinding::severity) != findings.end();
}

std::optional<Duration> CapturedHandshake::get_tls_time() const {
  const auto from = flights.front().get_first_time();
  const auto to = flights.back().get_last_time();
  if (!complete || !has_last_flight || !from || !to) return std::nullopt;
  return *to - *from;
}

const CaptureFinding* CapturedHandshake::find_primary_problem() const {
  const auto root_cause = std::ranges::find_if(findings, &CaptureFinding::is_root_cause);
  return root_cause != findings.end() ? &*root_cause : has_problem() ? &findings.front() : nullptr;
}

}  // namespace pqshake::capture
