#pragma once

#include "analysis/advice.h"
#include "backend/tcp/engine.h"
#include "plan/plan.h"
#include "workflow/output.h"
#include "workflow/progress_listener.h"

namespace pqshake::workflow {

/// The files that `settings` name. Throws `InputError` if `measure_advice` would refuse the settings.
[[nodiscard]] InputPaths check_advice_settings(const plan::SettingTexts& settings);

/// Measures the three scenarios, then the mitigations, then the recommendation on a busy path. Without the setting
/// `transport` it measures both. Throws `Error` if it is interrupted, or if a scenario cannot complete.
[[nodiscard]] analysis::Advice measure_advice(const plan::SettingTexts& settings, tcp::EngineOptions options,
                                              ProgressListener& listener);

}  // namespace pqshake::workflow
