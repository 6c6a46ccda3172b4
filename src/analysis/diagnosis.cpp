#include "analysis/diagnosis.h"

#include <algorithm>
#include <format>
#include <ranges>

#include "analysis/diagnosis_quic.h"
#include "analysis/diagnosis_shapes.h"
#include "base/text.h"

namespace pqshake::analysis {
namespace {

constexpr const char* more_trials_remedy =
    "Probe again with a higher --repeat, or a longer --timeout if the path is slow or lossy.";

int sum_field(std::span<const TrialCounts> trials, auto field) {
  return std::ranges::fold_left(trials | std::views::transform(field), 0, std::plus{});
}

/// Packet loss explains a rare timeout, but only on a path where TCP has retransmitted, and never a refusal.
bool has_unexplained_failures(const ProbeFindings& findings) {
  std::vector<TrialCounts> trials{std::from_range, findings.shapes->values};
  trials.append_range(findings.clients.values);
  if (sum_field(trials, &TrialCounts::refusals) > 0) return true;
  const int timeouts = sum_field(trials, &TrialCounts::timeouts) + sum_field(trials, &TrialCounts::unconnected);
  const bool is_lossy = findings.retransmitting_connection_count >= 2;
  return timeouts > (is_lossy ? sum_field(trials, &TrialCounts::count_connections) / 20 : 0);
}

std::vector<std::string_view> list_accepted_groups(const ProbeFindings& findings, auto predicate) {
  std::vector<std::string_view> names;
  for (const GroupSupport& group : findings.groups) {
    if (group.is_accepted == true && std::invoke(predicate, group)) names.push_back(group.name);
  }
  return names;
}

std::string format_client_counts(const ProbeFindings& findings) {
  std::vector<std::string> parts;
  parts.reserve(all_default_clients.size());
  for (const DefaultClient client : all_default_clients) {
    parts.push_back(format_trial_counts(get_client_name(client), findings.clients[client]));
  }
  return join_items(parts, "; ");
}

Diagnosis diagnose_missing_tls(const ProbeFindings& findings) {
  const std::string& failure = findings.reachability.failure;
  if (findings.reachability.is_limit_announced) {
    return {DiagnosisKind::connection_limited,
            std::format("The server refuses the connection before TLS: {}.", failure),
            "Wait, or exempt this address from the server's limit, and probe again.", "announced"};
  }
  return {DiagnosisKind::inconclusive,
          std::format("{} accepts connections, but no TLS comes back: {}.", to_text(findings.address), failure),
          "Check that this is a TLS port. A mail, database or LDAP server may need --starttls, a back end of a load "
          "balancer --proxy-protocol, a router by name --sni, and a slow server a longer --timeout. A server that has "
          "blocked this address looks the same.",
          "no-tls"};
}

Diagnosis diagnose_limit(const ObservedLimit& limit) {
  constexpr const char* remedy =
      "A limit on connections from one address is no fault of the ClientHello. Exempt this address from it, or probe "
      "a back end directly. If there is no such limit, check whether the server has stopped.";
  if (limit.kind == ObservedLimit::Kind::rate) {
    return {DiagnosisKind::connection_limited,
            std::format("A hello that otherwise completes failed {} times straight after another connection ({}), and "
                        "never when the connections were a second apart.",
                        limit.failed_control_count, limit.reason),
            remedy, "rate"};
  }
  return {DiagnosisKind::connection_limited,
          std::format("The server answered {} connections. Then a hello that had completed before failed {} times in "
                      "a row ({}).",
                      limit.served_count, limit.failed_control_count, limit.reason),
          remedy, "count"};
}

std::optional<Diagnosis> find_certificate_requirement(const ProbeFindings& findings) {
  const auto& clients = findings.clients.values;
  const int refusals = sum_field(clients, &TrialCounts::refusals_after_certificate_request);
  // A reset that strikes any connection at random may also follow an optional request.
  if (refusals < 2 || 2 * refusals < sum_field(clients, &TrialCounts::refusals_after_handshake)) return std::nullopt;
  const std::string& reason =
      std::ranges::max_element(clients, {}, &TrialCounts::refusals_after_certificate_request)->reason;
  if (findings.has_client_certificate && sum_field(clients, &TrialCounts::refusals_with_certificate_sent) == 0) {
    return Diagnosis{DiagnosisKind::client_certificate_required,
                     std::format("The server asked for a client certificate, but offered no signature scheme for the "
                                 "key of the one given, so none was sent: {}.",
                                 reason),
                     "Enable that key's signature scheme on the server, or give --client-cert another kind of key.",
                     "certificate-algorithm"};
  }
  return Diagnosis{DiagnosisKind::client_certificate_required,
                   std::format("The server asked for a client certificate, and refused {} of {} connections {}: {}.",
                               refusals, sum_field(clients, &TrialCounts::count_hellos),
                               findings.has_client_certificate ? "with the one given" : "without one", reason),
                   "Probe again with a certificate that the server trusts: --client-cert CHAIN.pem+KEY.pem.",
                   findings.has_client_certificate ? "certificate-rejected" : "certificate-missing"};
}

Diagnosis explain_client_refusal(const ProbeFindings& findings) {
  const auto& clients = findings.clients.values;
  const auto create_diagnosis = [&](std::string_view cause, const std::string& summary, std::string remedy) {
    return Diagnosis{DiagnosisKind::default_clients_refused,
                     std::format("{}: {}.", summary, format_client_counts(findings)), std::move(remedy), cause};
  };
  const TrialCounts& mismatched = *std::ranges::max_element(clients, {}, &TrialCounts::secret_mismatches);
  if (mismatched.secret_mismatches > 0) {
    const TrialCounts& classical = (*findings.shapes)[HelloShape::large];
    const bool is_group_specific = classical.completed > 0 && classical.secret_mismatches == 0;
    return create_diagnosis(
        "secret-mismatch",
        std::format("The two ends derive different secrets with {}, so the server's first encrypted record cannot be "
                    "decrypted{}",
                    mismatched.mismatched_group, is_group_specific ? ", while a classical group works" : ""),
        std::format("Update the server's TLS library or provider, whose {} is probably faulty, or disable that group "
                    "until then.",
                    mismatched.mismatched_group));
  }
  if (sum_field(clients, &TrialCounts::alpn_alerts) > 0) {
    const auto& working = findings.working_alpn;
    return create_diagnosis(
        "alpn",
        std::format("The server refuses the ALPN offer '{}'",
                    findings.alpn.empty() ? "none" : join_items(findings.alpn, ",")),
        working ? std::format("It accepts another offer. If its clients use that one, probe again with --alpn {}.",
                              working->empty() ? "none" : join_items(*working, ","))
                : "Probe again with the protocol that its clients offer: --alpn NAME.");
  }
  if (sum_field(clients, &TrialCounts::refusals_after_handshake) > 0) {
    return create_diagnosis("closed-after-handshake", "The server completes the handshake and then ends the connection",
                            "It may require another application protocol (--alpn), another name (--sni) or another "
                            "client address. Its log should give the reason.");
  }
  if (std::ranges::any_of(clients,
                          [](const TrialCounts& counts) { return counts.refusals > 0 && counts.completed > 0; })) {
    return create_diagnosis("some-back-ends",
                            "Some handshakes of default clients are refused, and identical ones are not",
                            "Back ends behind this address probably differ. Probe each of them directly.");
  }
  const auto is_offered_by_browsers = [](const GroupSupport& group) {
    return std::ranges::contains(std::array{default_hybrid_group, "x25519", "secp256r1", "secp384r1"}, group.name);
  };
  const auto accepted = list_accepted_groups(findings, [](const GroupSupport&) { return true; });
  if (!accepted.empty() && list_accepted_groups(findings, is_offered_by_browsers).empty()) {
    return create_diagnosis(
        "no-common-group",
        std::format("The server accepts only {}, which browsers do not offer", join_items(accepted, ", ")),
        "Enable X25519MLKEM768 and x25519 on the server.");
  }
  const auto is_verifiable_by_browsers = [](std::string_view key) {
    return to_lower_case(key).starts_with("rsa") || key == "ecdsa-p256" || key == "ecdsa-p384";
  };
  if (findings.server && !is_verifiable_by_browsers(findings.server->key) &&
      findings.clients[DefaultClient::browser].completed == 0) {
    return create_diagnosis(
        "certificate-algorithm",
        std::format("The server's certificate is {}, a signature scheme that not all default clients offer",
                    findings.server->key),
        "Install an ECDSA P-256 or RSA certificate beside it. The server then selects one for each client.");
  }
  if (is_key_share_rejected(findings)) {
    return create_diagnosis(
        "key-share-rejected",
        "A hello with a post-quantum key share fails, and a classical one of the same size completes",
        "Look for a firewall that objects to the group itself, or for an error in the server's log.");
  }
  return create_diagnosis(
      "", "Default clients cannot complete a handshake",
      "Check the name and the protocol that the server expects (--sni, --alpn), its TLS versions, cipher "
      "suites and certificate algorithm, and its log.");
}

std::optional<Diagnosis> find_client_refusal(const ProbeFindings& findings) {
  const auto& clients = findings.clients.values;
  const TrialCounts& small = (*findings.shapes)[HelloShape::small];
  const auto is_always_failing = [&](const TrialCounts& counts) {
    // If connections fail at random, one client may fail every time by chance.
    if (small.completed > 0 && 4 * small.count_failures() > small.count_hellos()) return false;
    // Silence is the client's problem only if another hello is answered at the same time.
    const bool is_attributable =
        counts.refusals > 0 || findings.controls.completed > findings.controls.count_failures();
    return counts.completed == 0 && counts.count_failures() >= 6 && is_attributable;
  };
  const int tls_refusals = sum_field(clients, [](const TrialCounts& counts) {
    return std::max(counts.alerts, counts.refusals_after_handshake) + counts.secret_mismatches;
  });
  const bool is_refused = tls_refusals >= 2 || std::ranges::any_of(clients, is_always_failing) ||
                          (is_key_share_rejected(findings) && findings.shape_group == default_hybrid_group);
  return is_refused ? std::optional{explain_client_refusal(findings)} : std::nullopt;
}

std::optional<Diagnosis> find_uncertainty(const ProbeFindings& findings) {
  const ShapeTrials& shapes = *findings.shapes;
  if (has_unexplained_failures(findings)) {
    const auto count_incomplete = [](const TrialCounts& counts) {
      return counts.count_connections() - counts.completed;
    };
    const HelloShape worst =
        std::ranges::max(all_shapes, {}, [&](HelloShape shape) { return count_incomplete(shapes[shape]); });
    const std::string counts =
        std::format("{}; {}", format_shape_counts(findings, worst), format_client_counts(findings));
    if (count_incomplete(shapes[HelloShape::small]) + count_incomplete(findings.controls) > 0) {
      return Diagnosis{DiagnosisKind::inconclusive, std::format("Connections fail with small hellos too: {}.", counts),
                       "One of several back ends may be down or overloaded: probe each directly, and read the load "
                       "balancer's log. If the path is slow or lossy, give a longer --timeout.",
                       "failures-with-any-hello"};
    }
    return Diagnosis{DiagnosisKind::inconclusive,
                     std::format("Some connections fail, with too few to show a cause: {}.", counts),
                     more_trials_remedy, "rare-failures"};
  }
  if (findings.concurrent_failure && findings.concurrent_failure->is_tls_level) {
    return Diagnosis{
        DiagnosisKind::inconclusive,
        std::format("A handshake failed ({}), and the failure did not recur with one connection at a time.",
                    findings.concurrent_failure->reason),
        more_trials_remedy, "rare-failures"};
  }
  if (!findings.has_all_trials) {
    return Diagnosis{DiagnosisKind::inconclusive,
                     "The probe reached its time or connection limit before its trials were complete.",
                     "Probe again with a longer --timeout, which raises the time limit too.", "budget-exhausted"};
  }
  if (is_misrouting_suspected(shapes)) {
    return Diagnosis{
        DiagnosisKind::inconclusive,
        "Some split or large hellos got another certificate than whole ones, too rarely to exclude chance.",
        "Probe again with a higher --repeat, or probe each front end directly.", "possibly-misrouted"};
  }
  return std::nullopt;
}

Diagnosis diagnose_classical_server(const ProbeFindings& findings, const std::string& negotiated) {
  const auto accepted = list_accepted_groups(findings, &GroupSupport::is_post_quantum);
  const std::string summary = std::format("Default clients get {}", negotiated);
  if (std::ranges::contains(accepted, default_hybrid_group)) {
    return {
        DiagnosisKind::pq_not_used,
        summary + ". The server accepts X25519MLKEM768, but prefers a classical group when both are offered.",
        "Put X25519MLKEM768 first in the server's list of groups. In OpenSSL's syntax: X25519MLKEM768/X25519:P-256.",
        "server-preference"};
  }
  if (!accepted.empty()) {
    const bool is_draft = std::ranges::all_of(accepted, [](std::string_view name) { return name.contains("Kyber"); });
    return {DiagnosisKind::pq_not_used,
            std::format("{}. Of the post-quantum groups the server accepts only {}, {}.", summary,
                        join_items(accepted, ", "),
                        is_draft ? "the Kyber draft that current clients have dropped for ML-KEM"
                                 : "and has none in common with browsers, which offer X25519MLKEM768"),
            is_draft ? "Update the server's TLS library to one with X25519MLKEM768: OpenSSL 3.5 or Go 1.24 at least."
                     : "Enable X25519MLKEM768 on the server, before its classical groups.",
            is_draft ? "kyber-draft" : "no-common-group"};
  }
  if (findings.server && negotiated == findings.server->version) {
    return {
        DiagnosisKind::no_pq,
        std::format("The server negotiates {}, and post-quantum groups exist only in TLS 1.3.", negotiated),
        "Turn TLS 1.3 on; in nginx, 'ssl_protocols TLSv1.2 TLSv1.3'. With OpenSSL 3.5 or Go 1.24, X25519MLKEM768 is "
        "then on by default.",
        "tls12-only"};
  }
  const auto hybrid = std::ranges::find(findings.groups, default_hybrid_group, &GroupSupport::name);
  if (hybrid == findings.groups.end() || !hybrid->is_accepted) {
    return {DiagnosisKind::inconclusive,
            summary + ", and there was no answer on whether the server accepts X25519MLKEM768.", more_trials_remedy,
            "no-survey-answer"};
  }
  return {DiagnosisKind::no_pq, summary + ". The server accepted no post-quantum group.",
          "Enable X25519MLKEM768 on the server: OpenSSL 3.5 and Go 1.24 have it by default. Until then, post-quantum "
          "clients fall back to a classical group.",
          "no-post-quantum-group"};
}

Diagnosis diagnose_negotiated_groups(const ProbeFindings& findings) {
  std::vector<TrialCounts> trials{std::from_range, findings.clients.values};
  if (findings.shape_group == default_hybrid_group) {
    trials.push_back((*findings.shapes)[HelloShape::large_post_quantum]);
    trials.push_back((*findings.shapes)[HelloShape::large_in_small_segments]);
  }
  CountsByName post_quantum;
  CountsByName classical;
  for (const TrialCounts& counts : trials) {
    for (const auto& [group, count] : counts.groups)
      (is_post_quantum_group(group) ? post_quantum : classical)[group] += count;
  }
  const std::string classical_names = join_items(classical | std::views::keys, ", ");
  if (classical.empty()) {
    return {
        DiagnosisKind::healthy,
        std::format("A browser, OpenSSL and Go completed {} handshakes, all with {}, and the server accepted them. "
                    "Neither the size nor the segmentation of the hello matters.{}",
                    sum_field(findings.clients.values, &TrialCounts::completed),
                    join_items(post_quantum | std::views::keys, " or "),
                    findings.is_certificate_requested && !findings.has_client_certificate
                        ? " The server asked for a client certificate and got none, so it may still refuse requests."
                        : "")};
  }
  if (post_quantum.empty()) return diagnose_classical_server(findings, classical_names);

  const auto is_mixed = [](const TrialCounts& counts) {
    const auto groups = counts.groups | std::views::keys;
    return std::ranges::any_of(groups, is_post_quantum_group) && !std::ranges::all_of(groups, is_post_quantum_group);
  };
  if (std::ranges::any_of(trials, is_mixed)) {
    const auto sum_counts = [](const CountsByName& groups) {
      return std::ranges::fold_left(groups | std::views::values, 0, std::plus{});
    };
    return {
        DiagnosisKind::pq_not_used,
        std::format("Only some back ends use a post-quantum group: of {} handshakes that offered X25519MLKEM768, {} "
                    "got {}.",
                    sum_counts(classical) + sum_counts(post_quantum), sum_counts(classical), classical_names),
        "Enable and prefer X25519MLKEM768 on every back end behind this address.", "some-back-ends"};
  }
  std::vector<std::string> parts;
  parts.reserve(all_default_clients.size());
  for (const DefaultClient client : all_default_clients) {
    parts.push_back(std::format("\"{}\" gets {}", get_client_name(client),
                                join_items(findings.clients[client].groups | std::views::keys, " or ")));
  }
  return {
      DiagnosisKind::pq_not_used,
      std::format("Some hellos get {}, depending on the client: {}.", classical_names, join_items(parts, ", ")),
      "Enable X25519MLKEM768, the one post-quantum group that all default clients have in common, and put it first.",
      "some-clients"};
}

std::optional<Diagnosis> find_resumption_fault(const ProbeFindings& findings) {
  if (!findings.resumption_failure) return std::nullopt;
  const auto& [hello_bytes, full_hello_bytes, reason, is_caused_by_size] = *findings.resumption_failure;
  if (!is_caused_by_size) {
    return Diagnosis{DiagnosisKind::inconclusive,
                     std::format("Full handshakes complete, but resumption fails: {}.", reason),
                     "Read the server's log for a client that presents its session ticket.", "resumption"};
  }
  return Diagnosis{
      DiagnosisKind::large_hello_intolerant,
      std::format(
          "Resumption fails for the size of its hello: the session ticket makes it {} bytes ({}). A hello of {} "
          "bytes completes, and one padded to the larger size fails too.",
          hello_bytes, reason, full_hello_bytes),
      std::format("Have the limit on the size of a ClientHello raised to 16 KB at least, or make the server's tickets "
                  "smaller{}.",
                  findings.has_client_certificate ? ": a stateless ticket contains the client's certificate" : ""),
      "resumption"};
}

Diagnosis select_diagnosis(const ProbeFindings& findings) {
  if (auto fault = find_quic_transport_fault(findings)) return *fault;
  if (!findings.reachability.is_connected) {
    return {DiagnosisKind::unreachable,
            std::format("No TCP connection {} {}: {}.", findings.uses_proxy ? "through the proxy at" : "to",
                        to_text(findings.address), findings.reachability.failure),
            "Check the address and the port, that the server is running, and any firewall or proxy on the way."};
  }
  if (findings.limit) return diagnose_limit(*findings.limit);
  if (!findings.shapes || !findings.reachability.has_tls_response) return diagnose_missing_tls(findings);
  for (const auto find_fault :
       {find_shape_fault, find_certificate_requirement, find_client_refusal, find_uncertainty}) {
    if (auto fault = find_fault(findings)) return *fault;
  }
  const Diagnosis by_groups = diagnose_negotiated_groups(findings);
  return by_groups.is_healthy() ? find_resumption_fault(findings).value_or(by_groups) : by_groups;
}

}  // namespace

std::string_view Diagnosis::get_name() const {
  return std::array{"unreachable",
                    "connection-limited",
                    "split-hello-intolerant",
                    "mtu-black-hole",
                    "large-hello-intolerant",
                    "client-certificate-required",
                    "default-clients-refused",
                    "inconclusive",
                    "pq-not-used",
                    "no-pq",
                    "healthy"}
      .at(std::to_underlying(kind));
}

bool is_post_quantum_group(std::string_view group) {
  const Group* known = find_group(group);
  return known && known->is_post_quantum();
}

Diagnosis diagnose_address(const ProbeFindings& findings) {
  Diagnosis diagnosis = select_diagnosis(findings);
  diagnosis.remarks = collect_remarks(findings);
  if (findings.is_quic()) add_quic_observations(diagnosis, findings);
  return diagnosis;
}

bool needs_more_shape_trials(const ProbeFindings& findings, int repeat_count) {
  const ShapeTrials& shapes = *findings.shapes;
  if (sum_field(shapes.values, &TrialCounts::completed) == 0) return false;
  if (find_shape_fault(findings) || is_key_share_rejected(findings)) return false;
  if (find_certificate_requirement(findings) || find_client_refusal(findings)) return false;

  const TrialCounts& small = shapes[HelloShape::small];
  const int trial_count = small.count_connections();
  // The failure in the discarded batch may have been a rare fault, and not an effect of concurrency.
  if (findings.concurrent_failure && trial_count < 10) return true;
  // Once small hellos fail too, the cause is unlikely to be the hello, and each failure costs control connections.
  const bool is_small_reliable = small.completed == trial_count && findings.controls.count_failures() == 0;
  if (trial_count >= (is_small_reliable ? 45 : 25) + repeat_count) return false;
  return has_unexplained_failures(findings) || is_misrouting_suspected(shapes);
}

}  // namespace pqshake::analysis
