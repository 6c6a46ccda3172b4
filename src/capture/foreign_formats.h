#pragma once

#include <string>
#include <string_view>

#include "base/bytes.h"

namespace pqshake::capture {

inline constexpr std::size_t format_detection_bytes = 512;

/// Identifies a file that is neither pcap nor pcapng by its first `format_detection_bytes`, and returns a clause with
/// the command that converts it. `path` is used in that command.
[[nodiscard]] std::string suggest_conversion(ByteView prefix, std::string_view path);

}  // namespace pqshake::capture
