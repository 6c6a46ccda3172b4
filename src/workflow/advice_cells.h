#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "analysis/advice.h"
#include "plan/plan.h"

// The settings of the cells that `advise` measures. Each is a `run` command.

namespace pqshake::workflow {

/// The user's settings with the defaults of `advise`: the hybrid scenario over any transport, and `rekey`.
[[nodiscard]] plan::SettingTexts complete_advice_settings(plan::SettingTexts settings);

/// Whether `settings` say nothing about the path.
[[nodiscard]] bool lacks_path(const plan::SettingTexts& settings);

/// `completed` is from `complete_advice_settings`.
[[nodiscard]] plan::SettingTexts make_scenario_settings(plan::SettingTexts completed, Transport transport,
                                                        analysis::Scenario scenario, const ChainDescription& chain);

/// The changes that may shorten the handshake of `pq_chain`, which has `settings`. One that it already has is listed
/// too.
[[nodiscard]] std::vector<analysis::Change> list_changes(const analysis::ScenarioResult& pq_chain,
                                                         const plan::SettingTexts& settings,
                                                         const ChainDescription& chain);

[[nodiscard]] plan::SettingTexts apply_changes(plan::SettingTexts settings, std::span<const analysis::Change> changes);

/// `settings` with cross traffic towards the client, and `queue_bytes` of buffer. `cell` is what they make.
[[nodiscard]] plan::SettingTexts add_busy_path(plan::SettingTexts settings, const Cell& cell, std::int64_t queue_bytes);

/// A deadline that the slowest path of `cell` meets with a flight of `flight_bytes`, unless it loses packets.
[[nodiscard]] Duration compute_advice_timeout(const Cell& cell, std::int64_t flight_bytes);

[[nodiscard]] std::string format_run_command(const plan::SettingTexts& settings);

}  // namespace pqshake::workflow
