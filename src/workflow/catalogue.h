#pragma once

#include "model/catalogue.h"
#include "plan/plan.h"

namespace pqshake::workflow {

/// `settings` may name a provider. Throws `InputError` if it cannot be loaded.
[[nodiscard]] Catalogue load_catalogue(const plan::SettingTexts& settings);

}  // namespace pqshake::workflow
