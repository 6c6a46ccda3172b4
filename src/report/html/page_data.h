#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "report/document.h"

// The data and the scripts that draw a document's figures, in a browser or in QuickJS.

namespace pqshake::report {

/// A file of this directory, or one of Vega's.
[[nodiscard]] std::string_view get_page_file(std::string_view name);

/// The module that makes specifications and files of figures. It uses nothing of a browser.
[[nodiscard]] std::string concatenate_chart_scripts();
/// That module, followed by the code of the interactive page.
[[nodiscard]] std::string concatenate_page_scripts();

struct NumberedFigure {
  const Figure* figure;
  std::size_t number;  // From 1.
  std::string id;      // `figure-3-latency`
};

/// In the order of the page. They point into `document`.
[[nodiscard]] std::vector<NumberedFigure> list_figures(const Document& document);

/// Text as figures show it: with proper names, and with control characters escaped.
[[nodiscard]] std::string format_figure_text(std::string_view text);

/// The text of the option `name`. Empty if the figure has none.
[[nodiscard]] std::string get_figure_option(const Figure& figure, std::string_view name);

/// The JSON that the scripts read as `report`.
[[nodiscard]] std::string encode_page_data(const Document& document);

}  // namespace pqshake::report
