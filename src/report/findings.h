#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/latency_findings.h"
#include "model/records.h"
#include "report/document.h"

namespace pqshake::report {

struct FindingText {
  std::string_view topic;  // The value of `topic` in JSON.
  std::string text;
  // The effect that it reports, if any.
  const Setting* setting = nullptr;
  std::optional<analysis::Contrast> contrast;
};

/// The findings of `analysis::select_findings`, in its order.
[[nodiscard]] std::vector<FindingText> describe_findings(const RunHeader& header,
                                                         const analysis::Explanation& explanation);

/// Adds those as a list.
void add_finding_list(Document& document, const RunHeader& header, const analysis::Explanation& explanation);

/// "one of the slowest 1%"
[[nodiscard]] std::string_view describe_example_reason(analysis::ExampleSample::Reason reason);

}  // namespace pqshake::report
