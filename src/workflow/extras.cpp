#include "workflow/extras.h"

#include <algorithm>
#include <format>
#include <nlohmann/json.hpp>
#include <set>

#include "base/error.h"
#include "model/wire_settings.h"
#include "plan/cell_selection.h"
#include "plan/extras.h"
#include "store/results_file.h"
#include "workflow/drop_map.h"
#include "workflow/recheck.h"
#include "workflow/survey.h"

namespace pqshake::workflow {
namespace {

/// Of the cells that ask for the survey, the first for each result that it can give: anatomy does not depend on delay,
/// thresholds not on the MTU either, and a drop map not on loss.
std::vector<std::uint32_t> select_surveyed_cells(Survey survey, const Plan& plan) {
  std::vector<std::string_view> ignored_keys{"seed"};
  if (survey == Survey::thresholds) ignored_keys.emplace_back("mtu");
  std::vector<std::uint32_t> indices = plan::parse_extras(plan)[survey];
  std::set<std::string> identities;
  std::erase_if(indices, [&](std::uint32_t index) {
    const Cell& cell = plan.cells[index];
    const Cell surveyed = survey == Survey::drops ? drop_trial(cell, std::nullopt, 1) : make_wire_cell(cell);
    return !identities.insert(compute_identity(surveyed, ignored_keys)).second;
  });
  return indices;
}

void collect_survey(const std::filesystem::path& path, Survey survey, ProgressListener& listener) {
  const Plan plan = store::ResultsFile{path}.get_header().plan;
  const std::vector<std::uint32_t> indices = select_surveyed_cells(survey, plan);
  store::Writer writer{path};
  listener.begin_survey(get_key(survey), indices.size());
  writer.put_document(get_key(survey), measure_survey(survey, plan, indices));
  writer.commit_samples();
}

/// If flags have removed all cells that `wish` names, only flagged batches are rechecked.
RecheckSelection select_planned_rechecks(const plan::RecheckWish& wish, std::span<const Cell> cells) {
  RecheckSelection selection{.includes_flagged = true, .sample_count = wish.samples};
  std::vector<Cell> candidates;
  candidates.reserve(wish.among.size());
  for (const std::uint32_t index : wish.among) candidates.push_back(cells[index]);
  try {
    for (const std::uint32_t i : plan::select_cells(candidates, wish.settings)) {
      selection.cells.push_back(wish.among[i]);
    }
  } catch (const InputError&) {
    return selection;
  }
  return selection;
}

/// The document records that the selection was made, even if it is empty.
void store_planned_rechecks(store::Writer& writer, ProgressListener& listener) {
  std::vector<Recheck> rechecks;
  {
    const store::ResultsFile results{writer.get_path()};
    if (results.read_documents().contains(std::string{plan::recheck_key})) return;
    const plan::RecheckWish wish = plan::parse_extras(results.get_header().plan).recheck.value();
    const RecheckSelection selection = select_planned_rechecks(wish, results.get_cells());
    if (selection.cells.empty() && !wish.among.empty()) listener.show_notice("[recheck] names no cell of this run.");
    rechecks = plan_rechecks(results, selection);
  }
  nlohmann::json indices = nlohmann::json::array();
  for (const Recheck& recheck : rechecks) indices.push_back(writer.add_recheck(recheck));
  writer.put_document(plan::recheck_key, nlohmann::json{{"cells", indices}}.dump());
  writer.commit_samples();
}

std::vector<std::string_view> find_due_extras(const Results& results) {
  auto missing = find_missing_extras(results);
  if (!missing.empty() && (results.get_header().shard.count > 1 || analysis::summarize_cells(results).is_partial()))
    missing.clear();
  return missing;
}

}  // namespace

std::vector<std::string_view> find_missing_extras(const Results& results) {
  if (results.get_header().source != RunKind::emulated) return {};
  const plan::Extras extras = plan::parse_extras(results.get_header().plan);
  const auto documents = results.read_documents();
  const auto is_absent = [&](std::string_view key) { return !documents.contains(std::string{key}); };
  std::vector<std::string_view> missing;
  for (const Survey survey : all_surveys) {
    if (!extras[survey].empty() && is_absent(get_key(survey))) missing.push_back(get_key(survey));
  }
  if (extras.recheck && (is_absent(plan::recheck_key) || !find_pending_rechecks(results).blocks.empty())) {
    missing.push_back(plan::recheck_key);
  }
  return missing;
}

analysis::Summary summarize_results(const Results& results, const analysis::SummaryOptions& options) {
  analysis::Summary summary = analysis::summarize_cells(results, options);
  summary.missing_extras = find_missing_extras(results);
  return summary;
}

bool collect_extras(const std::filesystem::path& path, const SourceOptions& options, const std::string& command_line,
                    ProgressListener& listener) {
  const auto due = find_due_extras(store::ResultsFile{path});
  // A survey that fails, such as a drop map of a path that delivers nothing, must not prevent the others.
  bool has_all_surveys = true;
  for (const Survey survey : all_surveys) {
    try {
      if (std::ranges::contains(due, get_key(survey))) collect_survey(path, survey, listener);
    } catch (const Error& error) {
      listener.show_notice(std::format("No {}: {}", get_key(survey), error.what()));
      has_all_surveys = false;
    }
  }
  if (!std::ranges::contains(due, plan::recheck_key)) return has_all_surveys;
  store::Writer writer{path};
  store_planned_rechecks(writer, listener);
  return measure_pending_rechecks(writer, 0, options, command_line, listener) && has_all_surveys;
}

}  // namespace pqshake::workflow
