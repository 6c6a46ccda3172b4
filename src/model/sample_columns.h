#pragma once

#include <array>
#include <span>
#include <string_view>

#include "model/records.h"

namespace pqshake {

/// A column of the `samples` view and of `export` that differs from sample to sample.
struct SampleColumn {
  std::string_view name;
  std::string_view sql;  // Empty if `attempts` has the column under this name.
  Field (*value)(const StoredSample&);
};

/// In a row, `id` and the `leading_settings` come before these; the other settings, `cell` and `host` after them.
[[nodiscard]] std::span<const SampleColumn> get_sample_columns();

/// The cell's fields that stand first in a row.
inline constexpr std::array<std::string_view, 8> leading_settings{"experiment", "group",       "cert",          "mode",
                                                                  "rtt_ms",     "loss_up_pct", "loss_down_pct", "mtu"};

}  // namespace pqshake
