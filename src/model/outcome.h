#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "base/units.h"
#include "model/sample.h"

namespace pqshake {

/// What statistics need of a stored sample.
struct SampleOutcome {
  std::int64_t id = 0;
  Duration total{};
  std::uint32_t index = 0;
  std::uint16_t batch = 0;
  Status status = Status::ok;
  bool disturbed = false;
  bool is_time_unknown = false;
};

struct CellOutcomes {
  std::vector<SampleOutcome> samples;  // In the order in which they finished, without the superseded ones.
  std::int64_t superseded = 0;
  std::map<std::string, std::int64_t> failure_reasons;
  std::map<std::string, std::int64_t> timeout_reasons;
  std::map<std::string, std::int64_t> rerun_reasons;
};

[[nodiscard]] constexpr std::string_view get_status_name(Status status) {
  return std::array{"ok", "timeout", "failed"}.at(static_cast<std::size_t>(status));
}

}  // namespace pqshake
