#pragma once

#include <span>
#include <string>

#include "analysis/batches.h"
#include "analysis/recheck.h"
#include "analysis/summary.h"
#include "report/document.h"
#include "report/json.h"

namespace pqshake::report {

/// "98 of 100 took over 101.5 ms, against 0.1% in the other batches"
[[nodiscard]] std::string format_deviation(const analysis::BatchDeviation& deviation);

/// The number of outlier batches, and a list of them. If `folds_long_list`, a long list is collapsible.
[[nodiscard]] Document build_outliers_document(const Results& results, std::span<const analysis::BatchFit> fits,
                                               bool folds_long_list = false);

[[nodiscard]] Document build_rechecks_document(const Results& results,
                                               std::span<const analysis::RecheckVerdict> verdicts);

/// A table of every batch, the outliers, and the rechecks.
[[nodiscard]] Document build_batches_document(const Results& results, const analysis::BatchAnalysis& batches);

/// `build_summary_json`, with the arrays `batches` and `rechecks`.
[[nodiscard]] Json build_batch_summary_json(const Results& results, const analysis::Summary& summary,
                                            const analysis::BatchAnalysis& batches);
/// An array with an object for each recheck.
[[nodiscard]] Json build_rechecks_json(const Results& results, std::span<const analysis::RecheckVerdict> verdicts);

}  // namespace pqshake::report
