#pragma once

#include <span>
#include <string>

#include "capture/connection.h"
#include "report/table.h"

namespace pqshake::report {

struct LayerColumn {
  std::string heading;
  const capture::CapturedHandshake* connection;
};

/// Each flight from key material up to IP bytes, with the connections side by side.
[[nodiscard]] Table make_layer_table(std::span<const LayerColumn> columns);

}  // namespace pqshake::report
