#pragma once

#include <string>
#include <utility>
#include <vector>

namespace pqshake::os {

[[nodiscard]] std::string get_host_name();

/// The kernel settings that every run pins, and the kernel properties that affect results.
[[nodiscard]] std::vector<std::pair<std::string, std::string>> describe_kernel();

}  // namespace pqshake::os
