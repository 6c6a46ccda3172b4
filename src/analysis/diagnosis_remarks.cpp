#include <algorithm>
#include <format>

#include "analysis/diagnosis.h"
#include "analysis/diagnosis_shapes.h"
#include "base/text.h"

namespace pqshake::analysis {
namespace {

bool is_always_completed(const TrialCounts& counts) { return counts.completed > 0 && counts.count_failures() == 0; }
bool is_never_completed(const TrialCounts& counts) { return counts.completed == 0 && counts.count_failures() > 0; }

std::optional<std::string> make_records_remark(const ProbeFindings& findings) {
  const TrialCounts& fragmented = findings.multi_record;
  const TrialCounts& whole = (*findings.shapes)[HelloShape::small];
  constexpr const char* relevance = "Default clients send one record, but tools that evade censorship send several.";
  if (!is_always_completed(whole)) return std::nullopt;
  if (is_never_completed(fragmented)) {
    return std::format("A hello in several TLS records fails ({}). {}", fragmented.reason, relevance);
  }
  if (fragmented.completed < 2 || fragmented.certificates.size() != 1 || whole.certificates.size() != 1)
    return std::nullopt;
  const std::string& fingerprint = fragmented.certificates.begin()->first;
  const auto has_received_it = [&](const TrialCounts& counts) { return counts.certificates.contains(fingerprint); };
  if (has_received_it(whole) || has_received_it((*findings.shapes)[HelloShape::large])) return std::nullopt;
  return std::format("A hello in several TLS records is misrouted: it gets another certificate, {}. {}",
                     format_certificate(findings, fingerprint), relevance);
}

std::optional<std::string> make_alpn_remark(const ProbeFindings& findings) {
  const TrialCounts& with_alpn = findings.clients[DefaultClient::openssl];
  const TrialCounts& without_alpn = findings.without_alpn;
  if (!is_always_completed(with_alpn)) return std::nullopt;
  if (is_never_completed(without_alpn))
    return std::format("A client that offers no ALPN fails: {}.", without_alpn.reason);
  if (with_alpn.groups.size() != 1 || without_alpn.groups.size() != 1) return std::nullopt;
  const std::string& group = without_alpn.groups.begin()->first;
  if (with_alpn.groups.contains(group)) return std::nullopt;
  return std::format("A client that offers no ALPN gets {}, not {}.", group, with_alpn.groups.begin()->first);
}

std::optional<std::string> make_certificates_remark(const ProbeFindings& findings) {
  const auto has_several = [](const TrialCounts& counts) { return counts.certificates.size() > 1; };
  if (std::ranges::any_of(findings.clients.values, has_several)) {
    return "Identical hellos get different certificates, so this address probably has several back ends.";
  }
  std::map<std::string, std::vector<std::string_view>> clients_by_certificate;
  for (const DefaultClient client : all_default_clients) {
    for (const auto& [fingerprint, count] : findings.clients[client].certificates) {
      clients_by_certificate[fingerprint].push_back(get_client_name(client));
    }
  }
  if (clients_by_certificate.size() < 2) return std::nullopt;
  std::vector<std::string> parts;
  parts.reserve(clients_by_certificate.size());
  for (const auto& [fingerprint, clients] : clients_by_certificate) {
    parts.push_back(std::format("{} for {}", format_certificate(findings, fingerprint), join_items(clients, " and ")));
  }
  return std::format("The certificate depends on the client: {}.", join_items(parts, "; "));
}

std::optional<std::string> make_client_certificate_remark(const ProbeFindings& findings) {
  if (!std::ranges::all_of(findings.clients.values, is_always_completed) ||
      findings.is_certificate_requested == findings.has_client_certificate) {
    return std::nullopt;
  }
  return findings.has_client_certificate
             ? "The server did not ask for the client certificate during the handshake."
             : "The server asks for a client certificate, and accepts a handshake without one. It may still refuse "
               "requests, as nginx does with status 400.";
}

std::optional<std::string> make_concurrency_remark(const ProbeFindings& findings) {
  if (!findings.concurrent_failure || findings.concurrent_failure->is_tls_level ||
      !std::ranges::all_of(findings.shapes->values, is_always_completed) ||
      !std::ranges::all_of(findings.clients.values, is_always_completed)) {
    return std::nullopt;
  }
  return std::format("A connection failed while several were open ({}), and none failed one at a time. {}",
                     findings.concurrent_failure->reason,
                     findings.retransmitting_connection_count >= 2
                         ? "The path loses packets, which can explain that."
                         : "The server may limit concurrent connections, or their rate.");
}

std::optional<std::string> make_survey_remark(const ProbeFindings& findings) {
  if (!findings.refuses_empty_key_share) return std::nullopt;
  return "The server refuses a hello with an empty key_share, where RFC 8446 asks for a HelloRetryRequest. Its groups "
         "were surveyed with real key shares.";
}

std::optional<std::string> make_secrets_remark(const ProbeFindings& findings) {
  const TrialCounts& counts = (*findings.shapes)[HelloShape::large_post_quantum];
  if (counts.secret_mismatches == 0 || counts.mismatched_group == default_hybrid_group) return std::nullopt;
  return std::format("The two ends derive different secrets with {}.", counts.mismatched_group);
}

}  // namespace

std::vector<std::string> collect_remarks(const ProbeFindings& findings) {
  std::vector<std::string> remarks;
  if (!findings.shapes || findings.limit) return remarks;
  for (const auto create_remark :
       {make_certificates_remark, make_client_certificate_remark, make_records_remark, make_alpn_remark,
        make_concurrency_remark, make_survey_remark, make_secrets_remark}) {
    if (auto remark = create_remark(findings)) remarks.push_back(std::move(*remark));
  }
  if (findings.is_budget_exhausted) remarks.emplace_back("The probe stopped at its time or connection limit.");
  return remarks;
}

}  // namespace pqshake::analysis
