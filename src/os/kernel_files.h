#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace pqshake::os {

/// The first line of a file under /proc or /sys. Empty if this kernel lacks the file.
[[nodiscard]] std::optional<std::string> read_kernel_file(const std::string& path);

void write_kernel_file(const std::string& path, std::string_view text);

}  // namespace pqshake::os
