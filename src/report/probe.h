#pragma once

#include <optional>
#include <span>

#include "analysis/diagnosis.h"
#include "report/document.h"
#include "report/json.h"

namespace pqshake::report {

[[nodiscard]] Document build_probe_document(const analysis::HostReport& host);

/// One row for each host, and then the evidence for each that is not healthy.
[[nodiscard]] Document build_fleet_document(std::span<const analysis::HostReport> hosts);

/// If set, a host's JSON has `unmet_requirements`.
using OptionalRequirements = std::optional<std::span<const analysis::Requirement>>;

[[nodiscard]] Json build_probe_json(const analysis::HostReport& host, OptionalRequirements requirements);
[[nodiscard]] Json build_fleet_json(std::span<const analysis::HostReport> hosts, OptionalRequirements requirements);

}  // namespace pqshake::report
