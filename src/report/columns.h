#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "model/records.h"

// The columns of CSV and of `--columns`.

namespace pqshake::report {

/// Gives a value to each of a cell's `fields` that is NULL although its setting applies to `source`: `inf` for an
/// unlimited rate or queue, the labelled value for a missing label, and else the setting's text, such as `none`.
void fill_empty_settings(std::vector<NamedField>& fields, const Cell& cell, RunKind source);

/// The indices in `available` of the `requested` columns, or all if none is requested. A name may lack its unit, and
/// a shorthand such as `loss` selects both directions. Throws `InputError` for an unknown name.
[[nodiscard]] std::vector<std::size_t> select_columns(std::span<const NamedField> available,
                                                      std::span<const std::string> requested);

}  // namespace pqshake::report
