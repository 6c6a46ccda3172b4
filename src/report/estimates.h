#pragma once

#include <string>

#include "analysis/statistics.h"
#include "report/json.h"

// Estimates as people and programs read them.

namespace pqshake::report {

/// `+0.25`, `-12.3`, `+1050`; `+∞` beyond the deadline, `?` if unknown.
[[nodiscard]] std::string format_ms_delta(double ms);
/// `format_ms`, or `timed out`.
[[nodiscard]] std::string format_percentile_ms(double ms);

/// `(-0.10 to +0.42)`
[[nodiscard]] std::string format_delta_interval(const analysis::Estimate& ms);
/// `(100.2–100.4)`
[[nodiscard]] std::string format_ms_interval(const analysis::Estimate& ms);
/// `(1.2–3.4%)`
[[nodiscard]] std::string format_share_interval(const analysis::Estimate& share);

/// `{"value", "low", "high"}`. What is unbounded or unknown is null.
[[nodiscard]] Json to_json(const analysis::Estimate& estimate);

}  // namespace pqshake::report
