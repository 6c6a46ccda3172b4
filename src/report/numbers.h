#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/units.h"

// Numbers as people read them.

namespace pqshake::report {

/// `12,345`
[[nodiscard]] std::string format_count(std::int64_t count);
/// `1 cell`, `2 cells`
[[nodiscard]] std::string format_count(std::int64_t count, std::string_view noun);

/// Without the unit: `0.412`, `10.41`, `100.4`, `1101`.
[[nodiscard]] std::string format_ms(double ms);

/// `0%`, `0.03%`, `1.2%`, `45%`. Only all is 100%, and only none is 0%.
[[nodiscard]] std::string format_share(double share);

/// `0.4 s`, `35 s`, `4 min 10 s`, `2.5 h`
[[nodiscard]] std::string format_rough_duration(Duration time);

}  // namespace pqshake::report
