#include "report/probe.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <nlohmann/json.hpp>

#include "report/render.h"

namespace pqshake::report {
namespace {

using analysis::DiagnosisKind;
using testing::ContainsRegex;
using testing::HasSubstr;

analysis::HostReport make_healthy_host() {
  const ServerDetails server{.version = "TLSv1.3",
                             .key = "ecdsa-p256",
                             .certificates = 2,
                             .chain_bytes = 1234,
                             .subject = "/CN=a.test",
                             .sha256 = "0123456789abcdef"};
  analysis::ProbeFindings findings{.address = {"192.0.2.1", 443},
                                   .connection_count = 76,
                                   .has_all_trials = true,
                                   .reachability = {.rtt = std::chrono::milliseconds{20},
                                                    .mss = 1448,
                                                    .is_connected = true,
                                                    .has_tls_response = true},
                                   .groups = {{.name = "X25519MLKEM768", .is_post_quantum = true, .is_accepted = true}},
                                   .shapes = analysis::ShapeTrials{},
                                   .certificates = {{server.sha256, server}},
                                   .hello_sizes = {{"browser", 2003}},
                                   .server = server};
  findings.shapes->values.fill({.hello_bytes = 2003, .completed = 5});
  findings.clients.values.fill(
      {.completed = 8, .groups = {{"X25519MLKEM768", 8}}, .certificates = {{server.sha256, 8}}});
  analysis::HostReport host{.label = "a.test", .host = {"a.test", 443}};
  host.addresses.push_back({findings, analysis::diagnose_address(findings)});
  analysis::diagnose_host(host);
  return host;
}

analysis::HostReport make_unresolved_host() {
  return {.label = "b.test",
          .host = {"b.test", 443},
          .diagnosis = {DiagnosisKind::unreachable, "No such name \x1b[2J.", "Check the name.", "unresolved"}};
}

TEST(ProbeReport, ShowsFactsTrialsAndDiagnosis) {
  const std::string text = render_text(build_probe_document(make_healthy_host()));
  EXPECT_THAT(text, testing::StartsWith("a.test:443 at 192.0.2.1:443, in 76 connections\n"));
  EXPECT_THAT(text, HasSubstr("2 certificates, 1,234 bytes, ecdsa-p256 leaf; verified"));
  EXPECT_THAT(text, HasSubstr("browser: 2,003 bytes in 2 segments, 893 to spare"));
  EXPECT_THAT(text, ContainsRegex("large and classical +2,003 +5 of 5"));
  EXPECT_THAT(text, ContainsRegex("go +8 of 8 +X25519MLKEM768 +/CN=a.test"));
  EXPECT_THAT(text, ContainsRegex("diagnosis +healthy"));
}

TEST(ProbeReport, FleetHasEvidenceOnlyForFaultyHosts) {
  const std::vector hosts{make_healthy_host(), make_unresolved_host()};
  const std::string text = render_text(build_fleet_document(hosts));
  EXPECT_THAT(text, ContainsRegex("a.test +healthy +X25519MLKEM768 +ecdsa-p256 +yes +76"));
  EXPECT_THAT(text, HasSubstr("b.test  No such name \\x1b[2J. Check the name."));
  EXPECT_THAT(text, testing::Not(HasSubstr("segmentation")));
  EXPECT_THAT(text, testing::EndsWith("1 of 2 hosts healthy.\n"));
}

TEST(ProbeReport, FleetJsonIsEachHostsJsonWithItsLabel) {
  const std::vector hosts{make_healthy_host(), make_unresolved_host()};
  const std::array requirements{analysis::Requirement::post_quantum, analysis::Requirement::verified};
  Json entries = build_fleet_json(hosts, requirements).at("hosts");
  EXPECT_EQ(entries.at(1).at("unmet_requirements").dump(), R"(["pq","verified"])");
  EXPECT_TRUE(entries.at(1).at("address").is_null());
  EXPECT_EQ(entries.at(0).at("host"), "a.test");
  entries.at(0).erase("host");
  EXPECT_EQ(entries.at(0), build_probe_json(hosts.front(), requirements));
  EXPECT_FALSE(build_probe_json(hosts.front(), std::nullopt).contains("unmet_requirements"));
}

}  // namespace
}  // namespace pqshake::report
