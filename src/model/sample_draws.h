#pragma once

#include <cstdint>
#include <vector>

#include "base/random.h"
#include "model/cell.h"
#include "model/records.h"

namespace pqshake {

/// The index in `cell.path_mix` of the path that the sample `index` draws, or 0 without a mix. `stream_key` is the
/// cell's.
[[nodiscard]] std::size_t draw_member_index(const Cell& cell, RandomKey stream_key, std::uint32_t index);

/// The path of the sample `index`: the cell's own, or one drawn by weight from its mix.
[[nodiscard]] const PathSpec& get_sample_path(const Cell& cell, RandomKey stream_key, std::uint32_t index);

/// `cell` as the sample `index` meets it: with the drawn path and its name, and without a mix.
[[nodiscard]] Cell make_sample_cell(const Cell& cell, std::uint32_t index);

/// `get_cell_fields`, with the name and the settings of one member of the cell's mix, if it has one.
[[nodiscard]] std::vector<NamedField> get_member_fields(const Cell& cell, std::size_t member_index, RunKind source);

/// Whether samples of equal index in the two cells meet the same losses, jitter and path.
[[nodiscard]] bool has_paired_samples(const Cell& first, const Cell& second);

}  // namespace pqshake
