#include "analysis/diagnosis.h"

#include <gtest/gtest.h>

#include <map>

#include "analysis/fisher.h"
#include "base/random.h"

namespace pqshake::analysis {
namespace {

using enum HelloShape;

constexpr int default_repeat_count = 5;

TrialCounts create_timeouts(int count, int total) { return {.completed = total - count, .timeouts = count}; }
TrialCounts create_resets(int count, int total) { return {.completed = total - count, .refusals = count}; }

/// A server that completes every trial, apart from those in `overrides`.
ProbeFindings create_findings(const std::map<HelloShape, TrialCounts>& overrides = {}, int trial_count = 10) {
  ProbeFindings findings{.has_all_trials = true,
                         .reachability = {.rtt = Duration{1}, .is_connected = true, .has_tls_response = true},
                         .groups = {{.name = default_hybrid_group, .is_post_quantum = true, .is_accepted = true}},
                         .shapes = ShapeTrials{}};
  findings.shapes->values.fill({.completed = trial_count, .certificates = {{"a", trial_count}}});
  findings.clients.values.fill({.completed = 8, .groups = {{default_hybrid_group, 8}}});
  for (const auto& [shape, counts] : overrides) (*findings.shapes)[shape] = counts;
  return findings;
}

std::string_view diagnose_shapes(const std::map<HelloShape, TrialCounts>& overrides, int trial_count = 10) {
  return diagnose_address(create_findings(overrides, trial_count)).get_name();
}

std::string format_verdict(const ProbeFindings& findings) {
  const Diagnosis diagnosis = diagnose_address(findings);
  return std::string{diagnosis.get_name()} + "/" + std::string{diagnosis.cause};
}

TEST(FisherTest, MatchesBinomialCoefficients) {
  EXPECT_NEAR(compute_fisher_p_value({5, 5}, {0, 5}), 1.0 / 252, 1e-12);
  EXPECT_NEAR(compute_fisher_p_value({3, 4}, {1, 4}), 17.0 / 70, 1e-12);
  EXPECT_EQ(compute_fisher_p_value({0, 5}, {2, 5}), 1);
  EXPECT_EQ(compute_fisher_p_value({3, 5}, {5, 5}), 1);
  EXPECT_EQ(compute_fisher_p_value({3, 5}, {0, 0}), 1);
}

TEST(DiagnosisTest, SurveyExplainsWhyDefaultClientsGetAClassicalGroup) {
  ProbeFindings findings = create_findings();
  EXPECT_EQ(format_verdict(findings), "healthy/");
  findings.clients[DefaultClient::go].groups = {{default_hybrid_group, 7}, {"x25519", 1}};
  EXPECT_EQ(format_verdict(findings), "pq-not-used/some-back-ends");
  findings.clients.values.fill({.completed = 8, .groups = {{"x25519", 8}}});
  EXPECT_EQ(format_verdict(findings), "pq-not-used/server-preference");
  findings.groups.front().is_accepted.reset();
  EXPECT_EQ(format_verdict(findings), "inconclusive/no-survey-answer");
  findings.groups.front().is_accepted = false;
  EXPECT_EQ(format_verdict(findings), "no-pq/no-post-quantum-group");
  findings.groups.push_back({.name = "X25519Kyber768Draft00", .is_post_quantum = true, .is_accepted = true});
  EXPECT_EQ(format_verdict(findings), "pq-not-used/kyber-draft");
  findings.groups.push_back({.name = "MLKEM1024", .is_post_quantum = true, .is_accepted = true});
  EXPECT_EQ(format_verdict(findings), "pq-not-used/no-common-group");
}

TEST(DiagnosisTest, SplitIntoleranceExplainsLargeHellosToo) {
  const TrialCounts resets = create_resets(5, 5);
  EXPECT_EQ(diagnose_shapes({{split_with_pause, resets}, {large, resets}, {large_post_quantum, resets}}),
            "split-hello-intolerant");
}

TEST(DiagnosisTest, SmallSegmentsDistinguishABlackHoleFromASizeLimit) {
  const TrialCounts timeouts = create_timeouts(5, 5);
  const TrialCounts resets = create_resets(5, 5);
  EXPECT_EQ(diagnose_shapes({{large, timeouts}, {large_post_quantum, timeouts}}), "mtu-black-hole");
  EXPECT_EQ(diagnose_shapes({{large, timeouts}, {large_post_quantum, timeouts}, {large_in_small_segments, timeouts}}),
            "large-hello-intolerant");
  EXPECT_EQ(diagnose_shapes({{large, resets}, {large_post_quantum, resets}}), "large-hello-intolerant");
}

TEST(DiagnosisTest, BlackHoleMayDropOnlyTheServerFlight) {
  const TrialCounts timeouts = create_timeouts(5, 5);
  EXPECT_EQ(diagnose_shapes({{large_post_quantum, timeouts}}), "mtu-black-hole");
  EXPECT_EQ(diagnose_shapes({{small, timeouts},
                             {split, timeouts},
                             {split_with_pause, timeouts},
                             {large, timeouts},
                             {large_post_quantum, timeouts}}),
            "mtu-black-hole");
}

TEST(DiagnosisTest, IntermittentFaultNeedsMoreTrialsUntilItIsSignificant) {
  const auto create_flaky_findings = [](int failure_count, int trial_count) {
    const TrialCounts resets = create_resets(failure_count, trial_count);
    return create_findings({{large, resets}, {large_post_quantum, resets}, {large_in_small_segments, resets}},
                           trial_count);
  };
  EXPECT_EQ(format_verdict(create_flaky_findings(2, 5)), "inconclusive/rare-failures");  // p = 0.008
  EXPECT_TRUE(needs_more_shape_trials(create_flaky_findings(2, 5), default_repeat_count));
  EXPECT_EQ(format_verdict(create_flaky_findings(4, 10)), "large-hello-intolerant/intermittent");  // p = 0.00006
  EXPECT_FALSE(needs_more_shape_trials(create_flaky_findings(4, 10), default_repeat_count));
}

TEST(DiagnosisTest, OnlyObservedPacketLossExcusesATimeout) {
  ProbeFindings findings = create_findings({{split, create_timeouts(1, 10)}});
  EXPECT_EQ(format_verdict(findings), "inconclusive/rare-failures");
  findings.retransmitting_connection_count = 6;
  EXPECT_EQ(format_verdict(findings), "healthy/");
  (*findings.shapes)[split] = create_resets(1, 10);
  EXPECT_EQ(format_verdict(findings), "inconclusive/rare-failures");
}

TEST(DiagnosisTest, RejectedKeyShareIsNotBlamedOnSize) {
  const TrialCounts resets = create_resets(5, 5);
  ProbeFindings findings = create_findings({{large_post_quantum, resets}, {large_in_small_segments, resets}});
  findings.clients.values.fill(create_resets(8, 8));
  EXPECT_EQ(format_verdict(findings), "default-clients-refused/key-share-rejected");
}

TEST(DiagnosisTest, ConnectionLimitOverridesTheShapes) {
  ProbeFindings findings = create_findings({{large, create_resets(5, 5)}});
  findings.limit = ObservedLimit{.served_count = 20, .failed_control_count = 8};
  EXPECT_EQ(format_verdict(findings), "connection-limited/count");
}

TEST(DiagnosisTest, IncompleteEvidenceIsNeverHealthy) {
  EXPECT_EQ(diagnose_shapes({{large, {.unconnected = 5}}}), "inconclusive");
  ProbeFindings findings = create_findings();
  findings.has_all_trials = false;
  EXPECT_EQ(format_verdict(findings), "inconclusive/budget-exhausted");
}

TEST(DiagnosisTest, CertificateMustDependOnTheShapeToCountAsMisrouting) {
  const auto create_routed = [](int count) { return TrialCounts{.completed = count, .certificates = {{"b", count}}}; };
  EXPECT_TRUE(
      needs_more_shape_trials(create_findings({{split_with_pause, create_routed(5)}}, 5), default_repeat_count));
  EXPECT_EQ(format_verdict(create_findings({{split_with_pause, create_routed(10)}})),
            "split-hello-intolerant/misrouted");
  ProbeFindings balanced = create_findings();
  balanced.shapes->values.fill({.completed = 10, .certificates = {{"a", 6}, {"b", 4}}});
  EXPECT_EQ(format_verdict(balanced), "healthy/");
}

TEST(DiagnosisTest, OneMisroutingFrontEndInThreeIsFound) {
  const auto create_partly_routed = [](int trial_count) {
    const int misrouted_count = trial_count / 3;
    const TrialCounts paused{.completed = trial_count,
                             .certificates = {{"a", trial_count - misrouted_count}, {"b", misrouted_count}}};
    return create_findings({{split_with_pause, paused}}, trial_count);
  };
  EXPECT_TRUE(needs_more_shape_trials(create_partly_routed(30), default_repeat_count));  // p = 0.0004
  EXPECT_EQ(format_verdict(create_partly_routed(40)), "split-hello-intolerant/misrouted");
}

TEST(DiagnosisTest, MisroutedLargeHelloIsBlamedOnSizeOnlyIfSplitOnesAreRoutedCorrectly) {
  ProbeFindings findings = create_findings({{large, {.completed = 25, .certificates = {{"a", 13}, {"b", 12}}}}}, 25);
  EXPECT_EQ(format_verdict(findings), "large-hello-intolerant/misrouted");
  (*findings.shapes)[split_with_pause].certificates = {{"a", 20}, {"b", 5}};
  EXPECT_EQ(format_verdict(findings), "split-hello-intolerant/misrouted");
}

TEST(DiagnosisTest, RareBackEndWithItsOwnCertificateIsHealthy) {
  const TrialCounts paused{.completed = 50, .certificates = {{"a", 47}, {"b", 3}}};
  EXPECT_EQ(format_verdict(create_findings({{split_with_pause, paused}}, 50)), "healthy/");
}

TEST(DiagnosisTest, MisroutingWithOneCertificateShowsInTheGroups) {
  ProbeFindings findings = create_findings();
  findings.split_hybrid_refusals = {12, 12};
  findings.whole_hybrid_refusals = {0, 12};
  EXPECT_EQ(format_verdict(findings), "split-hello-intolerant/misrouted");
  findings.whole_hybrid_refusals = {1, 12};
  EXPECT_EQ(format_verdict(findings), "healthy/");
}

TEST(DiagnosisTest, SizeIsNotBlamedWhileSmallSplitHellosFailToo) {
  const auto create_partly_failing = [](int split_failure_count, int large_failure_count, int trial_count) {
    const TrialCounts split_resets = create_resets(split_failure_count, trial_count);
    const TrialCounts large_resets = create_resets(large_failure_count, trial_count);
    return create_findings({{split, split_resets},
                            {split_with_pause, split_resets},
                            {large, large_resets},
                            {large_post_quantum, large_resets},
                            {large_in_small_segments, large_resets}},
                           trial_count);
  };
  EXPECT_TRUE(needs_more_shape_trials(create_partly_failing(5, 10, 25), default_repeat_count));
  EXPECT_EQ(format_verdict(create_partly_failing(9, 12, 40)), "split-hello-intolerant/");
}

TEST(DiagnosisTest, TrialsContinueLongerWhileSmallHellosNeverFail) {
  const TrialCounts resets = create_resets(2, 30);
  EXPECT_TRUE(needs_more_shape_trials(create_findings({{large, resets}}, 30), default_repeat_count));
  EXPECT_FALSE(needs_more_shape_trials(create_findings({{large, resets}, {small, resets}}, 30), default_repeat_count));
  EXPECT_FALSE(needs_more_shape_trials(create_findings({{large, create_resets(2, 50)}}, 50), default_repeat_count));
}

TEST(DiagnosisTest, RandomFailuresAreNotARefusalOfOneClient) {
  ProbeFindings findings = create_findings();
  findings.shapes->values.fill(create_resets(15, 30));
  findings.clients[DefaultClient::go] = create_resets(8, 8);
  EXPECT_EQ(format_verdict(findings), "inconclusive/failures-with-any-hello");
}

TEST(DiagnosisTest, FailuresIndependentOfTheHelloAreRarelyBlamedOnIt) {
  for (const double failure_rate : {0.03, 0.1, 0.25, 0.5}) {
    int blamed_count = 0;
    for (std::uint64_t seed = 0; seed < 500; ++seed) {
      ProbeFindings findings = create_findings({}, 0);
      findings.shapes->values.fill({});
      std::uint64_t draw_index = 0;
      const auto draw_failure = [&] { return RandomKey{seed}.derive_key(draw_index++).draw_uniform() < failure_rate; };
      // The probe's own stopping rule: batches of 5 trials for each shape.
      for (int batch = 0; batch == 0 || needs_more_shape_trials(findings, default_repeat_count); ++batch) {
        for (std::size_t trial = 0; trial < 5 * all_shapes.size(); ++trial) {
          TrialCounts& counts = findings.shapes->values.at(trial % all_shapes.size());
          const bool has_failed = draw_failure();
          ++(has_failed ? counts.refusals : counts.completed);
          if (has_failed) ++(draw_failure() ? findings.controls.refusals : findings.controls.completed);
        }
      }
      blamed_count += diagnose_address(findings).get_name().contains("intolerant");
    }
    EXPECT_LE(blamed_count, 3) << "failure_rate=" << failure_rate;
  }
}

TEST(DiagnosisTest, HostSkipsAnUnreachableAddressButNotAFaultyOne) {
  using enum DiagnosisKind;
  const auto diagnose_addresses = [](const std::vector<DiagnosisKind>& kinds) {
    HostReport report;
    for (const DiagnosisKind kind : kinds) report.addresses.push_back({.diagnosis = {kind}});
    diagnose_host(report);
    return report.diagnosis.kind;
  };
  EXPECT_EQ(diagnose_addresses({unreachable, healthy}), healthy);
  EXPECT_EQ(diagnose_addresses({unreachable, unreachable}), unreachable);
  EXPECT_EQ(diagnose_addresses({healthy, no_pq}), pq_not_used);
  EXPECT_EQ(diagnose_addresses({healthy, inconclusive, mtu_black_hole}), mtu_black_hole);
}

}  // namespace
}  // namespace pqshake::analysis
