#include "analysis/diagnosis_quic.h"

#include <algorithm>
#include <format>
#include <ranges>

#include "base/text.h"
#include "protocol/quic_packet.h"

namespace pqshake::analysis {
namespace {

std::string format_quic_versions(std::span<const std::uint32_t> versions) {
  constexpr std::size_t max_listed_count = 8;
  std::vector<std::string> names;
  for (const std::uint32_t version : versions | std::views::take(max_listed_count)) {
    if ((version & 0x0f0f0f0fU) == 0x0a0a0a0aU) continue;  // Reserved: RFC 9000, section 15.
    names.push_back(version == protocol::quic_version_2 ? "version 2"
                    : version >> 8U == 0xff0000U        ? std::format("draft {}", version & 0xffU)
                                                        : std::format("{:#010x}", version));
  }
  return names.empty() ? "no usable version" : "only " + join_items(names, ", ");
}

std::string describe_tcp_comparison(const Diagnosis& diagnosis, const TcpComparison& tcp, bool has_quic_handshake) {
  const TrialCounts& counts = tcp.counts;
  if (!tcp.is_working()) {
    return std::format("Over TCP, {} of {} default clients complete a handshake on that port ({}).", counts.completed,
                       counts.count_connections(), counts.reason);
  }
  const std::string groups = join_items(counts.groups | std::views::keys, " or ");
  using enum DiagnosisKind;
  const bool is_quic_working = diagnosis.kind == no_pq || diagnosis.kind == pq_not_used;
  if (is_quic_working) return std::format("Over TCP, default clients get {}.", groups);
  return std::format("TCP works{}: default clients complete a handshake over TCP on that port, with {}.",
                     !has_quic_handshake ? " and QUIC does not" : "", groups);
}

std::optional<std::string> describe_amplification_stall(const ProbeFindings& findings) {
  std::vector<std::string> parts;
  for (const DefaultClient client : all_default_clients) {
    const auto& stall = findings.clients[client].flights.amplification_stall;
    if (!stall) continue;
    parts.push_back(std::format("\"{}\" had sent {} bytes and received {}", get_client_name(client), stall->sent_bytes,
                                stall->received_bytes));
  }
  if (parts.empty()) return std::nullopt;
  return std::format(
      "The server's first flight stalls at the amplification limit, which costs a round trip: {}. Until it has "
      "validated the client's address, a server may send only three times what it has received. A smaller or "
      "compressed chain avoids the stall.",
      join_items(parts, "; "));
}

}  // namespace

std::optional<Diagnosis> find_quic_transport_fault(const ProbeFindings& findings) {
  const Reachability& reachability = findings.reachability;
  if (!findings.is_quic() || reachability.has_tls_response || reachability.is_limit_announced) return std::nullopt;
  const std::string address = to_text(findings.address);
  const bool is_tcp_working = findings.tcp_comparison && findings.tcp_comparison->is_working();
  if (!reachability.quic_versions.empty()) {
    return Diagnosis{DiagnosisKind::default_clients_refused,
                     std::format("{} answers with Version Negotiation and offers {}, but default clients use QUIC "
                                 "version 1.",
                                 address, format_quic_versions(reachability.quic_versions)),
                     "Enable QUIC version 1 on the server, or update it.", "quic-version"};
  }
  if (!reachability.is_connected) {
    return Diagnosis{DiagnosisKind::unreachable,
                     std::format("No QUIC answer from {}: {}.", address, reachability.failure),
                     std::format("Check that the server has QUIC enabled on UDP port {}, that firewalls and load "
                                 "balancers pass UDP, and that the path carries datagrams of 1200 bytes.",
                                 findings.address.port),
                     is_tcp_working ? "tcp-only" : ""};
  }
  if (constexpr int min_count = 3; reachability.missing_server_hello_count >= min_count) {
    return Diagnosis{
        DiagnosisKind::mtu_black_hole,
        std::format("The server's full-size datagrams do not arrive: {} of {} connections got a smaller one "
                    "from the end of its first flight, and none got the ServerHello.",
                    reachability.missing_server_hello_count, findings.connection_count),
        "A low-MTU hop, often a tunnel, drops them. Raise that MTU, or set the server's initial datagram "
        "size to 1200 bytes.",
        "server-datagrams"};
  }
  return Diagnosis{DiagnosisKind::inconclusive,
                   std::format("{} answers over UDP, but no TLS comes back: {}.", address, reachability.failure),
                   "Check that this is a QUIC port, and the name that it expects (--sni). If the answer is incomplete, "
                   "a low-MTU hop may drop the server's larger datagrams, or the server may have no group, signature "
                   "scheme or application protocol (--alpn) in common with the client.",
                   is_tcp_working ? "tcp-only" : "no-tls"};
}

void add_quic_observations(Diagnosis& diagnosis, const ProbeFindings& findings) {
  const auto& tcp = findings.tcp_comparison;
  const bool has_quic_handshake = std::ranges::any_of(findings.clients.values, &TrialCounts::completed);
  // A server that has only QUIC is no fault.
  if (tcp && (tcp->is_working() || !findings.reachability.has_tls_response))
    diagnosis.evidence += " " + describe_tcp_comparison(diagnosis, *tcp, has_quic_handshake);
  if (auto remark = describe_amplification_stall(findings)) diagnosis.remarks.push_back(std::move(*remark));
  if (const int retry_count = findings.reachability.quic_retry_count; retry_count > 0) {
    diagnosis.remarks.push_back(std::format(
        "The server sent a Retry on {} of {} connections, which costs a client without a token a round trip.",
        retry_count, findings.connection_count));
  }
}

}  // namespace pqshake::analysis
