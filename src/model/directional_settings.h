#pragma once

#include <string>
#include <vector>

#include "model/settings.h"

namespace pqshake {

/// `loss_up` and `loss_down` for the shorthand `loss`. Any other setting gives itself.
[[nodiscard]] inline std::vector<const Setting*> expand_shorthand(const Setting& setting) {
  if (!setting.is_shorthand()) return {&setting};
  const std::string key{setting.key};
  return {find_setting(key + "_up"), find_setting(key + "_down")};
}

}  // namespace pqshake
