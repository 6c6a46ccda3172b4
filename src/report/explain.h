#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "analysis/explanation.h"
#include "report/document.h"
#include "report/json.h"
#include "report/ladder.h"

namespace pqshake::report {

/// The ladder diagram and the causes of one sample.
[[nodiscard]] Document build_sample_document(const Results& results, const analysis::SampleExplanation& explanation,
                                             const LadderOptions& options);
[[nodiscard]] Json build_sample_json(const Results& results, const analysis::SampleExplanation& explanation);

struct ExplanationTable {
  enum class Kind : std::uint8_t { causes, added, serialization, loss, data };

  Kind kind;
  Table table;
  std::string legend;  // May be empty.
};

/// The tables of the selected cells of `experiment`. Tables and columns without information are omitted.
[[nodiscard]] std::vector<ExplanationTable> build_explanation_tables(const RunHeader& header,
                                                                     const analysis::Explanation& explanation,
                                                                     const Experiment& experiment);

/// The findings, example samples, and the tables of every experiment.
[[nodiscard]] Document build_explanation_document(const Results& results, const analysis::Explanation& explanation);
[[nodiscard]] Json build_explanation_json(const Results& results, const analysis::Explanation& explanation);

}  // namespace pqshake::report
