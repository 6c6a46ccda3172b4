#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace pqshake {

/// The values of an inclusive range, such as `576..1500:4` or `0%..5%:0.5%`. Without a step, it counts in the smaller
/// unit of its two ends. Throws `InputError`, also if there are more than `max_count` values.
[[nodiscard]] std::vector<std::string> expand_range(std::string_view text, std::size_t max_count);

}  // namespace pqshake
