#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/advice.h"

// The words of `advise`, for every format.

namespace pqshake::report {

struct MitigationText {
  std::string name;   // For programs: `initcwnd`.
  std::string title;  // A noun phrase in lower case: "an initial window of 20".
  std::string drawback;
  std::vector<std::string> configuration;  // Lines for nginx or a shell.
  std::string flags;                       // What it adds to the `run` command of the post-quantum chain.
};

[[nodiscard]] MitigationText describe_mitigation(const analysis::MitigationResult& mitigation);

[[nodiscard]] std::string_view get_name(analysis::Scenario scenario);
[[nodiscard]] std::string_view get_name(analysis::Gain::Verdict verdict);
/// `TCP`, `QUIC`
[[nodiscard]] std::string_view get_title(Transport transport);

/// The answer, most important sentence first.
[[nodiscard]] std::vector<std::string> list_advice_conclusions(const analysis::Advice& advice);

/// `RSA-2048, RSA-2048; 2 SCTs, 2,612 bytes`
[[nodiscard]] std::string describe_advice_chain(const ChainDescription& chain);

/// Without the unit, and no more precise than advice is: `0.4`, `59`, `1,219`.
[[nodiscard]] std::string format_rounded_ms(double ms);

[[nodiscard]] std::string capitalize_first(std::string text);

}  // namespace pqshake::report
