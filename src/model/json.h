#pragma once

#include <nlohmann/json_fwd.hpp>
#include <span>
#include <string>

#include "model/settings.h"

namespace pqshake {

using Json = nlohmann::ordered_json;

[[nodiscard]] Json to_json(const Field& field);

/// Returns an object.
[[nodiscard]] Json to_json(std::span<const NamedField> fields);

/// Returns an object with the cell's `get_setting_fields`.
[[nodiscard]] Json encode_settings(const Cell& cell);

/// Serializes `document` in ASCII. Text that is not UTF-8 gets replacement characters.
[[nodiscard]] std::string format_json_line(const Json& document);

}  // namespace pqshake
