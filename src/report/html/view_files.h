#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "report/document.h"

// A document's figures as files, drawn without a browser.

namespace pqshake::report {

/// One figure, with one choice of its menu.
struct FigureView {
  std::size_t figure_index;
  std::string view;
  std::string file_stem;  // `figure-07-loss`. It is unique, and has only lower-case letters, digits and hyphens.
};

inline constexpr auto view_file_extensions = std::to_array<std::string_view>({"svg", "csv", "vl.json"});
using ViewFiles = std::array<std::string, view_file_extensions.size()>;

/// Of each figure with a menu: the views whose names contain `filter` or, if there are none, the page's initial view.
/// Throws `InputError` if `filter` matches no view of any figure.
[[nodiscard]] std::vector<FigureView> select_figure_views(const Document& document,
                                                          const std::optional<std::string>& filter);

/// The content of each view's files, in the order of `view_file_extensions`.
[[nodiscard]] std::vector<ViewFiles> render_view_files(const Document& document, std::span<const FigureView> views);

}  // namespace pqshake::report
