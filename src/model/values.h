#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "base/error.h"
#include "base/units.h"

// Values as people type them. Each parser throws `InputError`, and reads back exactly what its printer wrote.

namespace pqshake {

[[nodiscard]] Duration parse_duration(std::string_view text);
[[nodiscard]] Rate parse_rate(std::string_view text);
[[nodiscard]] Probability parse_probability(std::string_view text);
/// `50KB` is 50,000 bytes and `50KiB` 51,200. A bare number counts bytes.
[[nodiscard]] std::int64_t parse_size(std::string_view text);
[[nodiscard]] std::int64_t parse_integer(std::string_view text, std::int64_t least, std::int64_t most);
/// A number, optionally followed by `suffix`.
[[nodiscard]] double parse_number(std::string_view text, std::string_view suffix = {});
[[nodiscard]] bool parse_switch(std::string_view text);

[[nodiscard]] std::string to_text(Duration time);
[[nodiscard]] std::string to_text(Rate rate);
[[nodiscard]] std::string to_text(Probability probability);
[[nodiscard]] std::string format_size(std::int64_t bytes);

/// Without the binary fraction's noise: 7, not 7.000000000000001.
[[nodiscard]] double to_percent(Probability probability);

/// Probabilities are parsed to this resolution, so sums of these are exact.
[[nodiscard]] std::int64_t to_parts_per_billion(Probability probability);
[[nodiscard]] Probability from_parts_per_billion(std::int64_t parts);

/// A user's text in quotes, cut short if it is long.
[[nodiscard]] std::string quote_text(std::string_view text);

/// "unknown KIND 'name': did you mean 'nearest'?", with all the names if they are few.
[[nodiscard]] InputError make_unknown_name_error(std::string_view kind, std::string_view name,
                                                 std::span<const std::string_view> known);

/// The position of `text` among `names`, ignoring case, `-` and `_`.
[[nodiscard]] std::size_t parse_choice(std::string_view kind, std::string_view text,
                                       std::span<const std::string_view> names);

}  // namespace pqshake
