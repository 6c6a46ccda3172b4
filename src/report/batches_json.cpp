#include <nlohmann/json.hpp>

#include "report/batches.h"
#include "report/estimates.h"
#include "report/labels.h"
#include "report/summary.h"

namespace pqshake::report {
namespace {

using namespace analysis;

Json build_deviation_json(const BatchDeviation& deviation) {
  return {{"side", deviation.threshold.above ? "above" : "below"},
          {"threshold_ms", deviation.threshold.ms},
          {"share", deviation.batch.get_share()},
          {"share_in_other_batches", deviation.rest.get_share()},
          {"text", format_deviation(deviation)}};
}

Json build_claim_json(const BatchClaim& claim) {
  return {{"batch", claim.batch},
          {"oddity", build_deviation_json(claim.deviation)},
          {"share_again", to_json(claim.fresh_share)},
          {"odd_batches_again", claim.fresh_outlier_count},
          {"verdict", get_title(claim.verdict)}};
}

Json build_claim_json(const PercentileClaim& claim) {
  return {{"percentile", claim.percent},
          {"formal_ms", to_json(claim.formal_ms)},
          {"recheck_ms", to_json(claim.fresh_ms)},
          {"verdict", get_title(claim.verdict)}};
}

Json build_claim_array(const auto& claims) {
  Json json = Json::array();
  for (const auto& claim : claims) json.push_back(build_claim_json(claim));
  return json;
}

Json build_batch_array(const Results& results, std::span<const BatchFit> fits) {
  const CellLabels labels{results.get_cells(), results.get_header().source};
  Json json = Json::array();
  for (const BatchFit& fit : fits) {
    json.push_back({{"cell", fit.cell},
                    {"label", labels.format_full_label(fit.cell)},
                    {"batch", fit.batch},
                    {"n", fit.times.get_size()},
                    {"ok", fit.times.get_success_times().size()},
                    {"p50_ms", fit.times.estimate_percentile(0.5).value},
                    {"p95_ms", fit.times.estimate_percentile(0.95).value},
                    {"p_value", fit.corrected_p_value},
                    {"flagged", fit.flagged},
                    {"oddity", fit.flagged ? build_deviation_json(fit.deviation) : Json()}});
  }
  return json;
}

}  // namespace

Json build_rechecks_json(const Results& results, std::span<const RecheckVerdict> verdicts) {
  const CellLabels labels{results.get_cells(), results.get_header().source};
  Json json = Json::array();
  for (const RecheckVerdict& verdict : verdicts) {
    json.push_back({{"cell", verdict.cell},
                    {"label", labels.format_full_label(verdict.cell)},
                    {"recheck_cell", verdict.recheck},
                    {"seed", results.get_cell(verdict.recheck).seed},
                    {"n", verdict.n},
                    {"verdict", get_title(verdict.verdict)},
                    {"batches", build_claim_array(verdict.batches)},
                    {"baseline", verdict.baseline ? Json(*verdict.baseline) : Json()},
                    {"percentiles", build_claim_array(verdict.percentiles)}});
  }
  return json;
}

Json build_batch_summary_json(const Results& results, const Summary& summary, const BatchAnalysis& batches) {
  Json json = build_summary_json(results, summary);
  json["batches"] = build_batch_array(results, batches.fits);
  json["rechecks"] = build_rechecks_json(results, batches.verdicts);
  return json;
}

}  // namespace pqshake::report
