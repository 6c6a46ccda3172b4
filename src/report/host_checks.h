#pragma once

#include <span>

#include "model/host_check.h"
#include "report/document.h"
#include "report/json.h"

namespace pqshake::report {

[[nodiscard]] Document build_host_check_document(std::span<const HostCheck> checks);
[[nodiscard]] Json build_host_check_json(std::span<const HostCheck> checks);

}  // namespace pqshake::report
