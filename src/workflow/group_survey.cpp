#include "workflow/group_survey.h"

#include <algorithm>
#include <ranges>

namespace pqshake::workflow {
namespace {

using GroupPartition = std::vector<analysis::GroupSupport*>;

std::vector<analysis::GroupSupport> list_surveyed_groups(const tls::Library& library) {
  std::vector<analysis::GroupSupport> groups;
  for (const tls::AvailableGroup& group : library.get_groups()) {
    groups.push_back({.name = group.name, .id = group.id, .is_post_quantum = group.is_post_quantum});
  }
  for (const Group& group : get_all_groups()) {
    if (!group.is_post_quantum() || std::ranges::contains(groups, group.id, &analysis::GroupSupport::id)) continue;
    groups.push_back({.name = std::string{group.name}, .id = group.id, .is_post_quantum = true});
  }
  std::ranges::stable_sort(groups, std::greater{}, [](const analysis::GroupSupport& group) {
    return std::pair{group.is_post_quantum, group.name == analysis::default_hybrid_group || group.name == "x25519"};
  });
  return groups;
}

/// Some servers close the connection where others send an alert.
/// OpenSSL's QUIC server only acknowledges the hello.
bool is_definite_answer(const OptionalResult& result) {
  return result && result->report.hello_sent && (!result->is_timeout() || result->is_acknowledged_query);
}

/// Removes the groups that `result` settles: the selected one, or else all.
void apply_query_result(GroupPartition& partition, const OptionalResult& result) {
  if (is_definite_answer(result)) {
    const auto selected = std::ranges::find(partition, result->selected_group, &analysis::GroupSupport::id);
    if (selected != partition.end()) {
      (*selected)->is_accepted = true;
      partition.erase(selected);
      return;
    }
    for (analysis::GroupSupport* group : partition) group->is_accepted = false;
  }
  partition.clear();
}

// Costs one connection for each accepted group, and one for each partition.
void survey_without_shares(ProbeConnector& connector, const HelloFactory& hellos,
                           std::vector<analysis::GroupSupport>& groups) {
  std::vector<GroupPartition> partitions(std::min(connector.get_concurrency(), groups.size()));
  for (std::size_t index = 0; index < groups.size(); ++index)
    partitions[index % partitions.size()].push_back(&groups[index]);
  while (!partitions.empty()) {
    std::vector<ConnectionSpec> queries;
    queries.reserve(partitions.size());
    for (const GroupPartition& partition : partitions) {
      queries.push_back(hellos.create_group_query(
          std::vector{std::from_range, partition | std::views::transform(&analysis::GroupSupport::id)}));
    }
    const std::vector<OptionalResult> results = connector.run_confirmed(queries);
    for (std::size_t index = 0; index < results.size(); ++index) apply_query_result(partitions[index], results[index]);
    std::erase(partitions, GroupPartition{});
  }
}

void survey_with_shares(ProbeConnector& connector, const HelloFactory& hellos, const tls::Library& library,
                        std::vector<analysis::GroupSupport>& groups) {
  GroupPartition implemented;
  std::vector<ConnectionSpec> specs;
  for (analysis::GroupSupport& group : groups) {
    group.is_accepted.reset();
    if (!std::ranges::contains(library.get_groups(), group.id, &tls::AvailableGroup::id)) continue;
    implemented.push_back(&group);
    specs.push_back({.client = hellos.create_client({.shares = {group.name}, .hello = {HelloStyle::Offer::tls13}})});
  }
  const std::vector<OptionalResult> results = connector.run_confirmed(specs);
  for (std::size_t index = 0; index < results.size(); ++index) {
    if (!is_definite_answer(results[index])) continue;
    implemented[index]->is_accepted = results[index]->negotiated.group == implemented[index]->name;
  }
}

}  // namespace

void survey_groups(ProbeConnector& connector, const HelloFactory& hellos, const tls::Library& library,
                   analysis::ProbeFindings& findings) {
  findings.groups = list_surveyed_groups(library);
  const auto has_accepted_group = [&] {
    return std::ranges::contains(findings.groups, true, &analysis::GroupSupport::is_accepted);
  };
  survey_without_shares(connector, hellos, findings.groups);
  const bool is_below_tls13 = findings.server && findings.server->version != "TLSv1.3";
  if (has_accepted_group() || is_below_tls13 || !findings.reachability.has_tls_response || connector.is_stopped())
    return;
  survey_with_shares(connector, hellos, library, findings.groups);
  findings.refuses_empty_key_share = has_accepted_group();
}

}  // namespace pqshake::workflow
