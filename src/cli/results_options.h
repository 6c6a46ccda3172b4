#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <ranges>
#include <string>
#include <vector>

#include "base/error.h"
#include "base/text.h"
#include "cli/command.h"
#include "model/values.h"
#include "plan/axes.h"
#include "workflow/results_analysis.h"

// The options of the commands that read a results file.

namespace pqshake::cli {

inline constexpr Option include_private_option{"--include-private", "",
                                               "keep host names, directories, exec's commands and the plan's comments"};

inline constexpr Option baseline_option{"--baseline", "SETTING",
                                        "differences are from the first value of this setting (default: the first "
                                        "handshake setting that varies, or else any that does)"};
inline constexpr Option metric_option{"--metric", "TIME", "a stored time in place of total_ms, such as tls_ms"};

/// The setting after `--baseline`, or null.
[[nodiscard]] inline const Setting* parse_baseline(const Arguments& arguments) {
  const auto name = arguments.get_value("baseline");
  if (!name) return nullptr;
  if (const Setting* setting = find_setting(*name)) return setting;
  const std::vector<std::string_view> keys{std::from_range, get_all_settings() | std::views::transform(&Setting::key)};
  throw InputError{std::string{"--baseline takes the name of a setting, such as group or rtt: "} +
                   make_unknown_name_error("setting", *name, keys).what()};
}

/// `--baseline`, `--metric`, and the settings that select cells.
[[nodiscard]] inline workflow::SummaryRequest parse_summary_request(const Arguments& arguments) {
  workflow::SummaryRequest request{.baseline = parse_baseline(arguments), .selectors = arguments.settings};
  if (const auto name = arguments.get_value("metric"))
    request.metric = plan::add_error_context("--metric", [&] { return workflow::parse_metric(*name); });
  return request;
}

/// The names after `--columns`. Empty without it.
[[nodiscard]] inline std::vector<std::string> parse_column_names(const Arguments& arguments) {
  const auto list = arguments.get_value("columns");
  if (!list) return {};
  const std::vector<std::string_view> names = split_text(*list, ',');
  return {names.begin(), names.end()};
}

/// Output that `is_for_sharing` is redacted, unless `--include-private` is given.
[[nodiscard]] inline workflow::ResultsRequest parse_results_request(const Arguments& arguments, bool is_for_sharing) {
  return {*arguments.get_value("results"), is_for_sharing && !arguments.has_option("include-private")};
}

/// The value of `--sample`, if it is given.
[[nodiscard]] inline std::optional<std::int64_t> parse_sample_id(const Arguments& arguments) {
  return arguments.get_value("sample").transform([](const std::string& text) {
    return plan::add_error_context("--sample",
                                   [&] { return parse_integer(text, 0, std::numeric_limits<std::int64_t>::max()); });
  });
}

}  // namespace pqshake::cli
