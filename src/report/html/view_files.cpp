#include "report/html/view_files.h"

#include <algorithm>
#include <atomic>
#include <cctype>
#include <format>
#include <future>
#include <nlohmann/json.hpp>
#include <set>
#include <thread>

#include "base/error.h"
#include "base/text.h"
#include "report/html/page_data.h"
#include "report/html/script_engine.h"
#include "report/json.h"

namespace pqshake::report {
namespace {

/// `rtt-50ms-loss-10` for `rtt 50ms, loss 10%`.
std::string make_file_name_part(std::string_view text) {
  constexpr std::size_t max_length = 60;
  std::string name;
  for (const unsigned char character : to_lower_case(text)) {
    if (std::isalnum(character)) {
      if (name.empty()) name += '-';
      name += static_cast<char>(character);
    } else if (!name.ends_with('-')) {
      name += '-';
    }
  }
  if (name.size() > max_length) name.resize(std::max<std::size_t>(name.rfind('-', max_length), 1));
  if (name.ends_with('-')) name.pop_back();
  return name;
}

/// In the order of the menu. A figure without the column `view` has one view, with an empty name.
std::vector<std::string> list_view_names(const Figure& figure) {
  const auto column = std::ranges::find(figure.columns, std::string_view{"view"});
  if (column == figure.columns.end()) return {""};
  std::vector<std::string> names;
  for (const std::vector<Field>& row : figure.rows) {
    const auto& name = std::get<std::string>(row.at(column - figure.columns.begin()));
    if (!std::ranges::contains(names, name)) names.push_back(name);
  }
  return names;
}

void load_chart_scripts(ScriptEngine& engine, const std::string& page_data) {
  engine.evaluate_source(std::format("void (globalThis.reportJson = {})", format_json_line(Json(page_data))));
  for (const char* name : {"quickjs_globals.js", "vega.min.js", "vega-lite.min.js"})
    engine.evaluate_source(get_page_file(name));
  engine.evaluate_source(concatenate_chart_scripts() + "globalThis.renderViewFiles = renderViewFiles;",
                         ScriptEngine::SourceKind::module);
}

ViewFiles render_one_view(ScriptEngine& engine, const FigureView& view) {
  const Json texts =
      Json::parse(engine.evaluate_source(std::format("renderViewFiles({}, {}).then(JSON.stringify)", view.figure_index,
                                                     format_json_line(Json(format_figure_text(view.view))))));
  ViewFiles files;
  for (std::size_t i = 0; i < files.size(); ++i) texts.at(view_file_extensions[i]).get_to(files[i]);
  return files;
}

}  // namespace

std::vector<FigureView> select_figure_views(const Document& document, const std::optional<std::string>& filter) {
  std::vector<FigureView> views;
  std::set<std::string> stems;
  bool has_match = false;
  for (const auto& [figure, number, id] : list_figures(document)) {
    const std::vector<std::string> names = list_view_names(*figure);
    std::vector<std::string> selected_names;
    std::ranges::copy_if(names, std::back_inserter(selected_names), [&](const std::string& name) {
      return filter && normalize_name(format_figure_text(name)).contains(normalize_name(format_figure_text(*filter)));
    });
    has_match |= !selected_names.empty();
    if (selected_names.empty()) {
      const std::string initial_name = get_figure_option(*figure, "view");
      selected_names.push_back(std::ranges::contains(names, initial_name) ? initial_name : names.back());
    }
    for (const std::string& name : selected_names) {
      const std::string base_stem = std::format("figure-{:02}{}{}", number, make_file_name_part(figure->title),
                                                names.size() > 1 ? make_file_name_part(name) : "");
      std::string stem = base_stem;
      for (int suffix = 2; !stems.insert(stem).second; ++suffix) stem = std::format("{}-{}", base_stem, suffix);
      views.push_back({number - 1, name, std::move(stem)});
    }
  }
  if (filter && !has_match) {
    throw InputError{
        std::format("--figure-view: no figure's menu has a choice that contains '{}'; the page's menus "
                    "list the choices",
                    *filter)};
  }
  return views;
}

std::vector<ViewFiles> render_view_files(const Document& document, std::span<const FigureView> views) {
  constexpr unsigned max_thread_count = 4;
  const std::string page_data = encode_page_data(document);
  std::vector<ViewFiles> files(views.size());
  std::atomic<std::size_t> next_index = 0;
  const auto render_remaining_views = [&] {
    ScriptEngine engine;
    load_chart_scripts(engine, page_data);
    for (std::size_t i = next_index++; i < views.size(); i = next_index++) files[i] = render_one_view(engine, views[i]);
  };
  std::vector<std::future<void>> workers(
      std::min<std::size_t>(views.size(), std::clamp(std::thread::hardware_concurrency(), 1U, max_thread_count)));
  for (std::future<void>& worker : workers) worker = std::async(std::launch::async, render_remaining_views);
  for (std::future<void>& worker : workers) worker.get();
  return files;
}

}  // namespace pqshake::report
