#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "base/output_file.h"
#include "model/cpu_profile.h"
#include "plan/plan.h"

namespace pqshake::workflow {

struct CalibrationRequest {
  plan::SettingTexts settings;
  std::optional<std::filesystem::path> plan_file;  // Without it: common groups and certificates, in all modes.
  bool keeps_other_entries = false;                // Of the existing profile.
  /// Gets the files that the calibration reads, and returns the profile's file. Throws if that may not be written.
  std::function<OutputFile(std::vector<std::filesystem::path> inputs)> open_output;
};

using CalibrationProgress = std::function<void(std::int64_t completed_count, std::int64_t total_count)>;

/// Times the turns of each distinct handshake of the request on this device, in memory, and writes the profile.
/// Throws `InputError`.
[[nodiscard]] CalibrationResult calibrate_device(const CalibrationRequest& request,
                                                 const CalibrationProgress& progress);

/// The median of each turn. All `runs` have the same number of turns.
[[nodiscard]] PerSide<TurnCosts> compute_median_turns(std::span<const PerSide<TurnCosts>> runs);

}  // namespace pqshake::workflow
