#pragma once

#include <string>

#include "capture/connection.h"
#include "model/json.h"

namespace pqshake::analysis {

/// Returns the object that `inspect --json` lists for `connection`.
[[nodiscard]] Json encode_connection(const capture::CapturedHandshake& connection);

/// Returns the same object as one line of ASCII, several times as fast as the library would.
[[nodiscard]] std::string serialize_connection(const capture::CapturedHandshake& connection);

}  // namespace pqshake::analysis
