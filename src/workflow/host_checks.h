#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/host_check.h"

namespace pqshake::workflow {

/// Checks whether this host can measure, ending with a short real run.
[[nodiscard]] std::vector<HostCheck> check_host();

/// If `message` reports EACCES, and entering the user namespace may be the cause, returns a sentence that says so.
[[nodiscard]] std::string explain_access_error(std::string_view message);

}  // namespace pqshake::workflow
