#include "capture/quic_completion.h"

#include <span>

namespace pqshake::capture {
namespace {

/// A server that rejects a handshake sends its CONNECTION_CLOSE in a Handshake packet, and perhaps the same frame in a
/// coalesced 1-RTT packet: RFC 9000, section 10.2.3.
bool has_opaque_application_data(const LoggedDatagram& datagram) {
  constexpr std::size_t max_close_difference_bytes = 16;
  const LoggedPacket* application = datagram.find_packet(QuicHeader::Type::one_rtt);
  const LoggedPacket* handshake = datagram.find_packet(QuicHeader::Type::handshake);
  return application != nullptr && !application->number &&
         (handshake == nullptr ||
          application->protected_bytes > handshake->protected_bytes + max_close_difference_bytes);
}

}  // namespace

std::optional<Duration> measure_response_time(const QuicLog& log, Side side) {
  const auto is_answer = [](const LoggedDatagram& datagram) { return datagram.from == Side::server; };
  const auto answer = std::ranges::find_if(log.datagrams, is_answer);
  if (answer == log.datagrams.end()) return std::nullopt;
  if (side == Side::server) return answer->segment.time - std::prev(answer)->segment.time;
  const auto reaction = std::find_if_not(answer, log.datagrams.end(), is_answer);
  if (reaction == log.datagrams.end()) return std::nullopt;
  return reaction->segment.time - answer->segment.time;
}

bool may_carry_finished(const LoggedDatagram& datagram) {
  // A packet number, a CRYPTO frame's header, the message under SHA-256, and the tag.
  constexpr std::size_t min_finished_bytes = 1 + 3 + 36 + protocol::quic_tag_bytes;
  return std::ranges::any_of(datagram.packets, [](const LoggedPacket& packet) {
    return packet.type == QuicHeader::Type::handshake && !packet.number && packet.protected_bytes >= min_finished_bytes;
  });
}

std::optional<std::size_t> find_opaque_client_finish(const QuicLog& log) {
  std::optional<std::size_t> finish_index;
  for (std::size_t index = 0; index < log.datagrams.size(); ++index) {
    const LoggedDatagram& datagram = log.datagrams[index];
    if (datagram.from != Side::client) continue;
    if (may_carry_finished(datagram)) finish_index = index;
    if (datagram.find_packet(QuicHeader::Type::one_rtt) != nullptr) return finish_index.value_or(index);
  }
  return std::nullopt;
}

// The server may send 1-RTT packets before it has the client's Finished. An answer to that flight is one that comes
// too late to have crossed it, or that follows the client's reaction to an earlier one.
bool has_opaque_confirmation(const QuicLog& log) {
  const auto finish_index = find_opaque_client_finish(log);
  const auto response_time = measure_response_time(log, Side::server);
  if (!finish_index || !response_time) return false;
  const Duration earliest_answer = log.datagrams[*finish_index].segment.time + *response_time / 4;
  bool has_server_data = false;
  bool has_client_reaction = false;
  for (const LoggedDatagram& datagram : std::span{log.datagrams}.subspan(*finish_index + 1)) {
    if (datagram.from == Side::client) {
      has_client_reaction |= has_server_data && datagram.find_packet(QuicHeader::Type::handshake) == nullptr;
    } else if (has_opaque_application_data(datagram)) {
      if (has_client_reaction || datagram.segment.time >= earliest_answer) return true;
      has_server_data = true;
    }
  }
  return false;
}

}  // namespace pqshake::capture
