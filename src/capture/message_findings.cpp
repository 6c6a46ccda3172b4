#include "capture/message_findings.h"

#include <algorithm>

#include "capture/names.h"

namespace pqshake::capture {
namespace {

// Usual tickets have 200 to 600 bytes.
constexpr std::size_t min_large_ticket_bytes = 1024;

bool is_mldsa_scheme(std::uint16_t scheme) { return scheme >= 0x0904 && scheme <= 0x0906; }

bool add_invalid_group(FindingList& findings, const CapturedHandshake& connection) {
  const auto group = connection.get_group();
  const Message& hello = connection.get_client_hello();
  if (!group) return false;
  // ECH's inner hello has a list of its own.
  const bool is_offer_known = hello.whole && !hello.facts.has_ech && !hello.facts.offered_groups.empty();
  const bool is_unoffered = is_offer_known && !std::ranges::contains(hello.facts.offered_groups, *group);
  const std::uint16_t version = connection.get_version();
  const bool needs_tls13 = version != 0 && !is_tls13(version) && is_post_quantum_group(*group);
  if (!is_unoffered && !needs_tls13) return false;
  findings.add_problem("invalid_group", Side::server, "The server chose {}, which {}{}{}.", get_group_name(*group),
                       is_unoffered ? "the client had not offered" : "",
                       is_unoffered && needs_tls13 ? " and which " : "",
                       needs_tls13 ? "is not defined for " + get_version_name(version) : "");
  return true;
}

}  // namespace

bool add_message_problems(FindingList& findings, const CapturedHandshake& connection) {
  const bool is_group_invalid = add_invalid_group(findings, connection);
  for (const Flight& flight : connection.flights) {
    for (const Message& message : flight.messages) {
      if (!message.malformed) continue;
      findings.add_problem("malformed", flight.from, "A length inside the {} runs past its end.", get_name(message));
    }
  }
  return is_group_invalid;
}

void add_hello_notes(FindingList& findings, const CapturedHandshake& connection) {
  if (const Message* retry = connection.find_hello(FlightKind::retry)) {
    const auto group = retry->facts.chosen_group;
    findings.add_note("retry", Side::server, "The server asked for another ClientHello{}, which costs a round trip.",
                      group ? " with a share for " + get_group_name(*group) : "");
  }
  const Message& hello = connection.get_client_hello();
  if (hello.facts.has_ech) {
    findings.add_note("ech", {},
                      "The ClientHello has the Encrypted Client Hello (ECH) extension. If that is in use, the name "
                      "shown is ECH's outer one. Browsers also send a dummy extension, which looks the same.");
  }
  const MessageItem* ticket = hello.find_item(MessageItem::Kind::ticket);
  if (ticket != nullptr && ticket->bytes >= min_large_ticket_bytes) {
    findings.add_note("large_ticket", Side::server,
                      "The server's ticket takes {} of the ClientHello's {} bytes. A ticket grows so when it holds the "
                      "client's certificate; a server that keeps sessions in a cache sends small ones.",
                      ticket->bytes, hello.bytes);
  }
}

void add_offer_note(FindingList& findings, const CapturedHandshake& connection, std::uint8_t alert) {
  if (alert != handshake_failure && alert != insufficient_security) return;
  const Message& hello = connection.get_client_hello();
  if (!hello.whole || connection.find_flight(FlightKind::server) != nullptr) return;
  const bool lacks_scheme = std::ranges::none_of(hello.facts.offered_signature_schemes, is_mldsa_scheme);
  const bool lacks_group = !connection.offers_post_quantum();
  if (!lacks_scheme && !lacks_group) return;
  findings.add_note("offer", {},
                    "The ClientHello offers {}{}{}. A server that has only {}{}{} answers with this alert.",
                    lacks_scheme ? "no ML-DSA signature scheme" : "", lacks_scheme && lacks_group ? " and " : "",
                    lacks_group ? "no post-quantum group" : "", lacks_scheme ? "an ML-DSA certificate" : "",
                    lacks_scheme && lacks_group ? ", or only " : "", lacks_group ? "post-quantum groups" : "");
}

void add_limit_note(FindingList& findings, Cutoff::Reason reason) {
  if (reason == Cutoff::Reason::stream_limit) {
    return findings.add_note("limit", {}, "Only the first {} KB or {} segments of each direction are read.",
                             max_stream_bytes >> 10U, max_stream_segments);
  }
  findings.add_note("limit", {},
                    "Too many handshakes were open at once to follow this one to its end: filter the capture.");
}

void add_one_direction_note(FindingList& findings) {
  findings.add_note(
      "one_direction", {},
      "The capture holds the client's packets only. To see the server's choices, capture both directions.");
}

void add_snap_length_note(FindingList& findings, Side side) {
  findings.add_note("snap_length", {}, "The capture kept only the start of the {}'s packets: capture with -s 0.",
                    get_name(side));
}

void add_duplicates_note(FindingList& findings) {
  findings.add_note("captured_twice", {},
                    "Packets were captured more than once, as on a bridge or a mirror port. The copies are left out.");
}

void add_wrong_keys_note(FindingList& findings) {
  findings.add_note("keys_do_not_fit", {}, "The key log's secrets for this connection do not decrypt it.");
}

void add_missing_secret_note(FindingList& findings, const Flight& flight) {
  findings.add_note("keys_of_one_side", {}, "The key log lacks the {}'s handshake secret, so the {} stays encrypted.",
                    get_name(flight.from), get_title(flight.kind));
}

}  // namespace pqshake::capture
