#include <algorithm>
#include <format>

#include "analysis/diagnosis.h"

namespace pqshake::analysis {
namespace {

int rank_severity(const AddressReport& address) {
  const DiagnosisKind kind = address.diagnosis.kind;
  if (kind == DiagnosisKind::unreachable) return address.diagnosis.cause == "tcp-only" ? 1 : 0;
  if (kind == DiagnosisKind::healthy) return 2;
  return kind == DiagnosisKind::inconclusive || kind == DiagnosisKind::connection_limited ? 3 : 4;
}

}  // namespace

const ProbeFindings& HostReport::get_primary_findings() const {
  static const ProbeFindings unresolved;
  return addresses.empty() ? unresolved : addresses.at(primary_index).findings;
}

int HostReport::count_connections() const {
  int count = 0;
  for (const AddressReport& address : addresses) {
    const auto& tcp = address.findings.tcp_comparison;
    count += address.findings.connection_count + (tcp ? tcp->counts.count_connections() : 0);
  }
  return count;
}

bool HostReport::is_verified() const {
  bool has_certificate = false;
  for (const AddressReport& address : addresses) {
    for (const TrialCounts& counts : address.findings.clients.values) {
      for (const auto& [fingerprint, count] : counts.certificates) {
        if (!address.findings.certificates.at(fingerprint).verification_error.empty()) return false;
        has_certificate = true;
      }
    }
  }
  return has_certificate;
}

std::vector<std::string_view> HostReport::find_unmet_requirements(std::span<const Requirement> requirements) const {
  std::vector<std::string_view> names;
  for (const Requirement requirement : requirements) {
    const bool is_met = requirement == Requirement::post_quantum ? diagnosis.is_healthy() : is_verified();
    if (!is_met) names.push_back(requirement_names.at(std::to_underlying(requirement)));
  }
  return names;
}

void diagnose_host(HostReport& report) {
  const auto primary = std::ranges::max_element(report.addresses, {}, rank_severity);
  report.primary_index = primary - report.addresses.begin();
  Diagnosis& diagnosis = report.diagnosis = primary->diagnosis;

  const auto is_healthy = [](const AddressReport& address) { return address.diagnosis.is_healthy(); };
  if (!diagnosis.is_healthy() && std::ranges::any_of(report.addresses, is_healthy)) {
    diagnosis.evidence = std::format("The addresses of this name differ. At {}: {}", to_text(primary->findings.address),
                                     diagnosis.evidence);
    if (diagnosis.kind == DiagnosisKind::no_pq) {
      diagnosis.kind = DiagnosisKind::pq_not_used;
      diagnosis.cause = "some-back-ends";
    }
  }
  for (const AddressReport& address : report.addresses) {
    if (&address == &*primary || address.diagnosis.kind != DiagnosisKind::unreachable) continue;
    diagnosis.remarks.push_back(address.diagnosis.evidence + " Clients skip that address.");
  }
  if (report.skipped_address_count > 0) {
    diagnosis.remarks.push_back(std::format("Only the first {} of {} addresses were probed.", report.addresses.size(),
                                            report.addresses.size() + report.skipped_address_count));
  }
}

}  // namespace pqshake::analysis
