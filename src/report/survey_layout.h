#pragma once

#include <cstddef>
#include <limits>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/cell.h"
#include "report/document.h"

// What the builders of `anatomy`, `thresholds` and `drops` need besides their results.

namespace pqshake::report {

enum class Graphics : bool {
  characters,  // For a terminal.
  charts,      // For a page, where the tables are folded under the chart.
};

struct SurveyLabel {
  std::string name;    // Distinguishes the cell from the others.
  std::string series;  // Selects its colour in a chart.
  std::string view;    // `name` without `series`. A chart shows one view at a time.
};

struct SurveyLayout {
  Graphics graphics = Graphics::characters;
  std::vector<SurveyLabel> labels;  // One for each result.
  std::string shared_settings;      // May be empty.
  std::size_t line_width = std::numeric_limits<std::size_t>::max();
};

/// Names each cell by its group and by the wire settings that vary among `cells`, except `omitted_key`.
[[nodiscard]] SurveyLayout make_wire_layout(std::span<const Cell> cells, std::string_view omitted_key = {});

/// `from a browser` or `from stock OpenSSL`.
[[nodiscard]] std::string_view get_other_hello_label(const Cell& cell);
void add_other_hellos_note(Document& document);

/// Names the algorithms of `cells` that are modelled by their size, if there are any.
void add_modelled_algorithms_note(Document& document, std::span<const Cell> cells);

/// `Client to server` or `Server to client`.
[[nodiscard]] const char* get_direction_title(Direction direction);

}  // namespace pqshake::report
