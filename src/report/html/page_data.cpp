#include "report/html/page_data.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <format>
#include <nlohmann/json.hpp>

#include "base/embedded.h"
#include "base/text.h"
#include "report/json.h"
#include "report/names.h"

namespace pqshake::report {
namespace {

void collect_figures(const Document& document, std::string& section_id, std::vector<NumberedFigure>& figures) {
  for (const DocumentBlock& item : document.get_blocks()) {
    if (const auto* section = std::get_if<block::Section>(&item.content)) section_id = section->id;
    if (const auto* group = std::get_if<block::Group>(&item.content))
      collect_figures(group->content, section_id, figures);
    if (const auto* figure = std::get_if<Figure>(&item.content)) {
      const std::size_t number = figures.size() + 1;
      figures.push_back({figure, number, std::format("figure-{}-{}", number, section_id)});
    }
  }
}

/// Nine significant digits keep the page small.
Json make_chart_value(const Field& field) {
  if (const auto* text = std::get_if<std::string>(&field)) return format_figure_text(*text);
  const auto* number = std::get_if<double>(&field);
  if (!number || !std::isfinite(*number)) return to_json(field);
  const double rounded = std::strtod(std::format("{:.9g}", *number).c_str(), nullptr);
  const bool is_integer = std::abs(rounded) < 1e15 && rounded == std::trunc(rounded);
  return is_integer ? Json(static_cast<std::int64_t>(rounded)) : Json(rounded);
}

/// Text that repeats that of the previous row becomes `true`, which halves the size of a page.
Json encode_figure_rows(const Figure& figure) {
  Json rows = Json::array();
  const std::vector<Field>* previous = nullptr;
  for (const std::vector<Field>& row : figure.rows) {
    Json values = Json::array();
    for (std::size_t i = 0; i < row.size(); ++i) {
      const bool is_repeated = previous && std::holds_alternative<std::string>(row[i]) && row[i] == previous->at(i);
      values.push_back(is_repeated ? Json(true) : make_chart_value(row[i]));
    }
    rows.push_back(std::move(values));
    previous = &row;
  }
  return rows;
}

}  // namespace

std::string_view get_page_file(std::string_view name) {
  return std::ranges::find(get_page_files(), name, &EmbeddedFile::name)->text;
}

std::string concatenate_chart_scripts() {
  std::string text;
  for (const char* name : {"text_layout.js", "series_styles.js", "figure_model.js", "scenegraph.js", "theme.js"})
    text += get_page_file(name);
  for (const EmbeddedFile& file : get_page_files()) text += file.name.starts_with("charts_") ? file.text : "";
  text += get_page_file("specification.js");
  return text;
}

std::string concatenate_page_scripts() {
  std::string text = concatenate_chart_scripts();
  for (const char* name : {"page_state.js", "tooltip.js", "page.js"}) text += get_page_file(name);
  return text;
}

std::vector<NumberedFigure> list_figures(const Document& document) {
  std::vector<NumberedFigure> figures;
  std::string section_id;
  collect_figures(document, section_id, figures);
  return figures;
}

std::string format_figure_text(std::string_view text) { return escape_control_characters(format_proper_names(text)); }

std::string get_figure_option(const Figure& figure, std::string_view name) {
  const auto option = std::ranges::find(figure.options, name, &NamedField::name);
  return option == figure.options.end() ? "" : std::get<std::string>(option->value);
}

std::string encode_page_data(const Document& document) {
  Json data{{"series", Json::array()}, {"figures", Json::array()}};
  for (const std::string& name : document.series) data["series"].push_back(format_figure_text(name));
  for (const auto& [figure, number, id] : list_figures(document)) {
    Json options = Json::object();
    for (const auto& [name, value] : figure->options) options[name] = make_chart_value(value);
    data["figures"].push_back({{"id", id},
                               {"chart", figure->chart},
                               {"title", format_figure_text(figure->title)},
                               {"caption", format_figure_text(figure->caption)},
                               {"options", std::move(options)},
                               {"columns", figure->columns},
                               {"rows", encode_figure_rows(*figure)}});
  }
  return format_json_line(data);
}

}  // namespace pqshake::report
