#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/host.h"

namespace pqshake {

struct HostEntry {
  std::string label;  // As the user wrote it, safe to print.
  Host host;
};

[[nodiscard]] HostEntry parse_host_entry(std::string_view text, std::uint16_t default_port);

/// One host on each line. Ignores a byte order mark, blank lines, and comments from `#` to the end of the line.
/// Throws `InputError` with the line number.
[[nodiscard]] std::vector<HostEntry> parse_host_list(std::string_view text, std::uint16_t default_port);

}  // namespace pqshake
