#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/probe_findings.h"

// From findings to a verdict. Everything here is pure.

namespace pqshake::analysis {

enum class DiagnosisKind : std::uint8_t {
  unreachable,
  connection_limited,
  split_hello_intolerant,
  mtu_black_hole,
  large_hello_intolerant,
  client_certificate_required,
  default_clients_refused,
  inconclusive,
  pq_not_used,
  no_pq,
  healthy,
};

struct Diagnosis {
  DiagnosisKind kind = DiagnosisKind::inconclusive;
  std::string evidence;
  std::string remedy;
  std::string_view cause;            // Distinguishes the cases of one `kind`. May be empty.
  std::vector<std::string> remarks;  // Observations that do not affect `kind`.

  [[nodiscard]] bool is_healthy() const { return kind == DiagnosisKind::healthy; }
  /// As in the JSON output: `pq-not-used`.
  [[nodiscard]] std::string_view get_name() const;
};

[[nodiscard]] Diagnosis diagnose_address(const ProbeFindings& findings);

/// Whether more trials of the shapes could explain a failure or a second certificate, within the trial limit that
/// follows from `repeat_count`.
[[nodiscard]] bool needs_more_shape_trials(const ProbeFindings& findings, int repeat_count);

[[nodiscard]] std::vector<std::string> collect_remarks(const ProbeFindings& findings);

/// Whether `group` is a post-quantum key of `TrialCounts::groups`.
[[nodiscard]] bool is_post_quantum_group(std::string_view group);

struct AddressReport {
  ProbeFindings findings;
  Diagnosis diagnosis;
};

enum class Requirement : std::uint8_t { post_quantum, verified };

inline constexpr std::array<std::string_view, 2> requirement_names{"pq", "verified"};

struct HostReport {
  std::string label;  // As the user wrote it.
  Host host;
  Transport transport = Transport::tcp;
  std::vector<AddressReport> addresses;  // Empty if the name does not resolve.
  std::size_t skipped_address_count = 0;
  std::size_t primary_index = 0;  // The address that determines `diagnosis`.
  Diagnosis diagnosis;

  [[nodiscard]] const ProbeFindings& get_primary_findings() const;
  [[nodiscard]] int count_connections() const;
  /// Whether default clients received a certificate, and every one that they received passed verification.
  [[nodiscard]] bool is_verified() const;
  /// The names of those `requirements` that the host does not meet.
  [[nodiscard]] std::vector<std::string_view> find_unmet_requirements(std::span<const Requirement> requirements) const;
};

/// Sets `primary_index` and `diagnosis` from `addresses`, which must not be empty. Clients skip an unreachable
/// address, so it is a remark; a fault at any other address is the host's.
void diagnose_host(HostReport& report);

}  // namespace pqshake::analysis
