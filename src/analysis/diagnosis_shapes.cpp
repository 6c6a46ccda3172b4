#include "analysis/diagnosis_shapes.h"

#include <algorithm>
#include <format>
#include <ranges>

#include "analysis/fisher.h"
#include "base/text.h"

namespace pqshake::analysis {
namespace {

using ShapeList = std::vector<HelloShape>;

// The probe applies about ten tests after each of up to ten batches, so each threshold is far below the usual 5%.
constexpr double p_limit_if_always_failing = 0.005;  // 5 failures in 5 against 0 in 5 give 0.004.
constexpr double p_limit_if_control_is_clean = 1e-3;
constexpr double p_limit_otherwise = 1e-5;
constexpr double p_limit_for_misrouting = 2e-4;  // If the whole hello always gets the same certificate.
constexpr double p_limit_for_more_trials = 0.02;

/// Each pair has the same offer, so the server has no reason to select another certificate.
constexpr std::array<std::pair<HelloShape, HelloShape>, 4> routing_comparisons{
    {{HelloShape::split_with_pause, HelloShape::small},
     {HelloShape::split, HelloShape::small},
     {HelloShape::large_in_small_segments, HelloShape::large_post_quantum},
     {HelloShape::large, HelloShape::small}}};

constexpr const char* tcp_split_remedy =
    "The server, or a proxy or firewall before it, expects the whole ClientHello in its first read. Have it updated to "
    "read the whole record; in HAProxy, set 'tcp-request inspect-delay' and wait for req.ssl_hello_type 1. Until then, "
    "clients can offer post-quantum groups without a key share, which keeps the first hello in one segment.";
constexpr const char* size_remedy =
    "The server, or a box before it, limits the size of a ClientHello, whatever is in it. Have the limit raised to "
    "16 KB at least.";

const char* get_split_remedy(const ProbeFindings& findings) {
  return findings.is_quic() ? "The server, or a load balancer or firewall before it, expects the whole ClientHello in "
                              "one datagram, and "
                              "a post-quantum hello takes two. Have it updated to reassemble the CRYPTO frames of all "
                              "Initial packets, "
                              "and to send a connection's datagrams to one back end."
                            : tcp_split_remedy;
}

EventRate sum_failures(const ShapeTrials& shapes, const ShapeList& selection) {
  EventRate rate;
  for (const HelloShape shape : selection) {
    rate.event_count += shapes[shape].count_failures();
    rate.trial_count += shapes[shape].count_hellos();
  }
  return rate;
}

bool has_higher_failure_rate(const ProbeFindings& findings, const ShapeList& suspects, const ShapeList& controls) {
  const EventRate suspect = sum_failures(*findings.shapes, suspects);
  const EventRate control = sum_failures(*findings.shapes, controls);
  double p_limit = p_limit_otherwise;
  if (control.event_count == 0 && findings.controls.count_failures() == 0) {
    p_limit = suspect.event_count == suspect.trial_count ? p_limit_if_always_failing : p_limit_if_control_is_clean;
  }
  return compute_fisher_p_value(suspect, control) <= p_limit;
}

std::string format_comparison(const ProbeFindings& findings, HelloShape suspect, HelloShape control) {
  return std::format("{}, while {}.", format_shape_counts(findings, suspect), format_shape_counts(findings, control));
}

EventRate get_certificate_rate(const TrialCounts& counts, const std::string& fingerprint) {
  const auto found = counts.certificates.find(fingerprint);
  return {found == counts.certificates.end() ? 0 : found->second,
          std::ranges::fold_left(counts.certificates | std::views::values, 0, std::plus{})};
}

/// The least p-value for any certificate being more frequent with one of the two shapes.
double compare_certificates(const TrialCounts& first, const TrialCounts& second) {
  double p_value = 1;
  for (const auto& [sample, control] : {std::pair{&first, &second}, std::pair{&second, &first}}) {
    for (const auto& [fingerprint, count] : sample->certificates) {
      p_value = std::min(p_value, compute_fisher_p_value(get_certificate_rate(*sample, fingerprint),
                                                         get_certificate_rate(*control, fingerprint)));
    }
  }
  return p_value;
}

std::string format_certificate_counts(const ProbeFindings& findings, HelloShape shape) {
  constexpr std::size_t max_listed_count = 3;
  const TrialCounts& counts = (*findings.shapes)[shape];
  std::vector<std::string> parts;
  for (const auto& [fingerprint, count] : counts.certificates | std::views::take(max_listed_count)) {
    parts.push_back(
        std::format("{} {} of {} times", format_certificate(findings, fingerprint), count, counts.completed));
  }
  return std::format("\"{}\" got {}", get_shape_name(shape, findings.transport), join_items(parts, " and "));
}

std::optional<Diagnosis> find_misrouting(const ProbeFindings& findings) {
  for (const auto& [suspect, control] : routing_comparisons) {
    const TrialCounts& control_counts = (*findings.shapes)[control];
    const double p_limit = control_counts.certificates.size() == 1 ? p_limit_for_misrouting : p_limit_otherwise;
    if (compare_certificates((*findings.shapes)[suspect], control_counts) > p_limit) continue;
    // If small split hellos get the other certificate too, a large one is misrouted because it takes several reads.
    const auto is_in_control = [&](const auto& entry) { return control_counts.certificates.contains(entry.first); };
    const bool is_size =
        suspect == HelloShape::large &&
        std::ranges::all_of((*findings.shapes)[HelloShape::split_with_pause].certificates, is_in_control);
    return Diagnosis{
        is_size ? DiagnosisKind::large_hello_intolerant : DiagnosisKind::split_hello_intolerant,
        std::format("A {} hello is misrouted and gets another certificate: {}, while {}.", is_size ? "large" : "split",
                    format_certificate_counts(findings, suspect), format_certificate_counts(findings, control)),
        is_size ? size_remedy : get_split_remedy(findings), "misrouted"};
  }
  return std::nullopt;
}

/// Misrouting to a back end with the same certificate shows only in the groups.
std::optional<Diagnosis> find_group_misrouting(const ProbeFindings& findings) {
  const EventRate split = findings.split_hybrid_refusals;
  const EventRate whole = findings.whole_hybrid_refusals;
  if (whole.event_count > 0 || compute_fisher_p_value(split, whole) > p_limit_for_misrouting) return std::nullopt;
  return Diagnosis{DiagnosisKind::split_hello_intolerant,
                   std::format("A split hello is misrouted to a server without {}: an offer of only that group was "
                               "refused {} of {} times when split, and accepted all {} times when whole.",
                               default_hybrid_group, split.event_count, split.trial_count, whole.trial_count),
                   get_split_remedy(findings), "misrouted"};
}

std::optional<Diagnosis> find_split_intolerance(const ProbeFindings& findings) {
  using enum HelloShape;
  const ShapeTrials& shapes = *findings.shapes;
  if (has_higher_failure_rate(findings, {split_with_pause}, {small}) ||
      has_higher_failure_rate(findings, {split}, {small}) ||
      has_higher_failure_rate(findings, {split, split_with_pause}, {small}) ||
      has_higher_failure_rate(findings, {split, split_with_pause}, {small, large, large_post_quantum})) {
    const HelloShape worst =
        shapes[split].count_failures() > shapes[split_with_pause].count_failures() ? split : split_with_pause;
    Diagnosis diagnosis{DiagnosisKind::split_hello_intolerant, format_comparison(findings, worst, small),
                        get_split_remedy(findings)};
    if (has_higher_failure_rate(findings, {large}, {small})) {
      diagnosis.evidence +=
          std::format(" A large hello {} fails too: {}.", findings.is_quic() ? "in full datagrams" : "in one write",
                      format_shape_counts(findings, large));
    }
    return diagnosis;
  }
  if (!has_higher_failure_rate(findings, {large_in_small_segments}, {large_post_quantum})) return std::nullopt;
  return Diagnosis{DiagnosisKind::split_hello_intolerant,
                   format_comparison(findings, large_in_small_segments, large_post_quantum),
                   get_split_remedy(findings)};
}

std::optional<Diagnosis> find_black_hole(const ProbeFindings& findings) {
  using enum HelloShape;
  const ShapeTrials& shapes = *findings.shapes;
  // A small hello times out too if it is the server's flight that does not fit.
  for (const HelloShape shape : {large_post_quantum, large, small}) {
    if (shapes[shape].timeouts <= shapes[shape].refusals) continue;
    if (!has_higher_failure_rate(findings, {shape}, {large_in_small_segments})) continue;
    if (findings.is_quic()) {
      return Diagnosis{
          DiagnosisKind::mtu_black_hole,
          std::format("Datagrams of {} bytes are dropped, and those of {} bytes are not: {}",
                      get_datagram_bytes(DefaultClient::go), QuicSpec{}.datagram_bytes,
                      format_comparison(findings, shape, large_in_small_segments)),
          "A low-MTU hop, often a tunnel, drops the first datagrams of some clients, and QUIC has no MSS to "
          "clamp. Raise that MTU to 1328 bytes at least."};
    }
    return Diagnosis{
        DiagnosisKind::mtu_black_hole, format_comparison(findings, shape, large_in_small_segments),
        "A low-MTU hop, often a tunnel, drops full-size packets and its ICMP error does not arrive. Let ICMP "
        "\"packet too big\" through, clamp the MSS at that hop, or lower the MTU."};
  }
  return std::nullopt;
}

std::optional<Diagnosis> find_size_intolerance(const ProbeFindings& findings) {
  using enum HelloShape;
  const ShapeTrials& shapes = *findings.shapes;
  const ShapeList large_shapes{large, large_post_quantum, large_in_small_segments};
  const ShapeList small_shapes{small, split, split_with_pause};
  // If small split hellos fail too, a large one may fail because it takes several reads.
  if (has_higher_failure_rate(findings, {large}, {small}) && has_higher_failure_rate(findings, {large}, small_shapes)) {
    return Diagnosis{DiagnosisKind::large_hello_intolerant, format_comparison(findings, large, small), size_remedy};
  }
  // An intermittent fault shows sooner in the pooled counts.
  if (shapes[large].count_failures() == 0 || is_key_share_rejected(findings) ||
      !has_higher_failure_rate(findings, large_shapes, small_shapes)) {
    return std::nullopt;
  }
  const EventRate large_rate = sum_failures(shapes, large_shapes);
  const EventRate small_rate = sum_failures(shapes, small_shapes);
  return Diagnosis{
      DiagnosisKind::large_hello_intolerant,
      std::format("{} of {} large hellos failed ({}), and {} of {} small ones.", large_rate.event_count,
                  large_rate.trial_count, shapes[large].reason, small_rate.event_count, small_rate.trial_count),
      "The server, a box before it, or one of several back ends fails on a large ClientHello, whatever is "
      "in it. Find which one, and have it accept 16 KB at least.",
      "intermittent"};
}

/// A box that drops part of a hello only once delays the handshake, and does not fail it.
std::optional<Diagnosis> find_dropped_datagrams(const ProbeFindings& findings) {
  using enum HelloShape;
  const ShapeTrials& shapes = *findings.shapes;
  EventRate large_rate;
  for (const HelloShape shape : {large, large_post_quantum, large_in_small_segments}) {
    large_rate.event_count += shapes[shape].completed_after_loss;
    large_rate.trial_count += shapes[shape].completed;
  }
  const EventRate small_rate{shapes[small].completed_after_loss, shapes[small].completed};
  // Random loss hits two datagrams about twice as often as one, so only a near-certain loss counts.
  if (5 * large_rate.event_count < 4 * large_rate.trial_count ||
      compute_fisher_p_value(large_rate, small_rate) > p_limit_if_always_failing) {
    return std::nullopt;
  }
  return Diagnosis{
      DiagnosisKind::split_hello_intolerant,
      std::format("A hello in several datagrams completes only after a retransmission: {} of {} lost a "
                  "datagram, and {} of {} hellos in one datagram did.",
                  large_rate.event_count, large_rate.trial_count, small_rate.event_count, small_rate.trial_count),
      get_split_remedy(findings), "retransmitted"};
}

}  // namespace

std::optional<Diagnosis> find_shape_fault(const ProbeFindings& findings) {
  for (const auto find_fault : {find_split_intolerance, find_misrouting, find_group_misrouting, find_black_hole,
                                find_size_intolerance, find_dropped_datagrams}) {
    if (auto fault = find_fault(findings)) return fault;
  }
  return std::nullopt;
}

bool is_key_share_rejected(const ProbeFindings& findings) {
  return has_higher_failure_rate(findings, {HelloShape::large_post_quantum, HelloShape::large_in_small_segments},
                                 {HelloShape::large});
}

bool is_misrouting_suspected(const ShapeTrials& shapes) {
  return std::ranges::any_of(routing_comparisons, [&](const auto& comparison) {
    const TrialCounts& suspect = shapes[comparison.first];
    const TrialCounts& control = shapes[comparison.second];
    if (control.completed < 15 && !suspect.certificates.empty() && !control.certificates.empty() &&
        !std::ranges::equal(suspect.certificates | std::views::keys, control.certificates | std::views::keys)) {
      return true;
    }
    // With several back ends, some certificate is often unevenly distributed by chance. A real dependence on the
    // shape gets more significant with every batch, so the threshold falls as the trials grow.
    const double p_limit = control.certificates.size() == 1 ? (control.completed < 45 ? 0.25 : 0.005)
                           : control.completed < 20         ? p_limit_for_more_trials
                                                            : 1e-4;
    return compare_certificates(suspect, control) <= p_limit;
  });
}

std::string format_trial_counts(std::string_view name, const TrialCounts& counts) {
  return std::format("\"{}\" completed {} of {} times{}", name, counts.completed, counts.count_connections(),
                     counts.reason.empty() ? "" : " (" + counts.reason + ")");
}

std::string format_shape_counts(const ProbeFindings& findings, HelloShape shape) {
  return format_trial_counts(get_shape_name(shape, findings.transport), (*findings.shapes)[shape]);
}

std::string format_certificate(const ProbeFindings& findings, const std::string& fingerprint) {
  std::string prefix = fingerprint.substr(0, 8);
  const auto found = findings.certificates.find(fingerprint);
  if (found == findings.certificates.end()) return prefix;
  return std::format("{} ({}, SHA-256 {})", found->second.subject, found->second.key, prefix);
}

}  // namespace pqshake::analysis
