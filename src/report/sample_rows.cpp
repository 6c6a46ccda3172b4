#include "report/sample_rows.h"

#include <algorithm>
#include <format>
#include <print>

#include "model/sample_draws.h"
#include "report/columns.h"
#include "report/formats/csv.h"
#include "report/json.h"

namespace pqshake::report {
namespace {

constexpr SampleColumn id_column{"id", "", [](const StoredSample& row) { return Field{row.id}; }};

const SampleColumn* find_sample_column(std::string_view name) {
  if (name == id_column.name) return &id_column;
  const auto column = std::ranges::find(get_sample_columns(), name, &SampleColumn::name);
  return column == get_sample_columns().end() ? nullptr : &*column;
}

}  // namespace

SampleRowWriter::SampleRowWriter(const Results& results, Syntax syntax, std::FILE* stream,
                                 std::span<const std::string> column_names)
    : results_{results}, syntax_{syntax}, stream_{stream} {
  const std::vector<NamedField> fields = list_fields(0, 0, "");
  column_indices_ = select_columns(fields, column_names);
  if (syntax == Syntax::json) {
    buffer_ = "[";
    return;
  }
  for (const std::size_t index : column_indices_) buffer_.append(fields[index].name) += ',';
  buffer_.back() = '\n';
}

std::vector<NamedField> SampleRowWriter::list_fields(std::uint32_t cell_index, std::size_t member_index,
                                                     std::string host) const {
  const Cell& cell = results_.get_cell(cell_index);
  std::vector<NamedField> settings = get_member_fields(cell, member_index, results_.get_header().source);
  if (syntax_ == Syntax::csv) fill_empty_settings(settings, cell, results_.get_header().source);
  std::vector<NamedField> fields{{std::string{id_column.name}, {}}};
  for (const std::string_view name : leading_settings) {
    const auto field = std::ranges::find(settings, name, &NamedField::name);
    fields.push_back(*field);
    settings.erase(field);
  }
  for (const SampleColumn& column : get_sample_columns()) fields.push_back({std::string{column.name}, {}});
  fields.append_range(settings);
  fields.push_back({"cell", std::int64_t{cell_index}});
  fields.push_back({"host", std::move(host)});
  return fields;
}

std::string SampleRowWriter::format_value(const Field& value) const {
  const bool is_number = std::holds_alternative<std::int64_t>(value) || std::holds_alternative<double>(value);
  return syntax_ == Syntax::csv || is_number ? format_csv_field(value) : format_json_value(value);
}

std::vector<SampleRowWriter::RowPart> SampleRowWriter::make_row_parts(const StoredSample& row,
                                                                      std::size_t member_index) const {
  const std::vector<NamedField> fields =
      list_fields(row.sample.cell, member_index, results_.get_sessions()[row.session].host);
  std::vector<RowPart> parts{{syntax_ == Syntax::json ? "\n{" : ""}};
  for (const std::size_t index : column_indices_) {
    RowPart& part = parts.back();
    if (index != column_indices_.front()) part.text += ',';
    if (syntax_ == Syntax::json) part.text += std::format("\"{}\":", fields[index].name);
    part.column = find_sample_column(fields[index].name);
    if (part.column) {
      parts.emplace_back();
    } else {
      part.text += format_value(fields[index].value);
    }
  }
  parts.back().text += syntax_ == Syntax::json ? '}' : '\n';
  return parts;
}

void SampleRowWriter::write_row(const StoredSample& row) {
  if (syntax_ == Syntax::json && cell_) buffer_ += ',';
  const Cell& cell = results_.get_cell(row.sample.cell);
  if (cell_ != row.sample.cell) {
    cell_ = row.sample.cell;
    stream_key_ = get_stream_key(cell);
    row_parts_.clear();
  }
  const std::size_t member_index = draw_member_index(cell, stream_key_, row.sample.index);
  std::vector<RowPart>& parts = row_parts_[{member_index, row.session}];
  if (parts.empty()) parts = make_row_parts(row, member_index);
  for (const auto& [text, column] : parts) {
    buffer_ += text;
    if (column) buffer_ += format_value(column->value(row));
  }
  constexpr std::size_t chunk_bytes = 1 << 16;
  if (buffer_.size() >= chunk_bytes) flush_buffer();
}

void SampleRowWriter::finish_output() {
  if (syntax_ == Syntax::json) buffer_ += "\n]\n";
  flush_buffer();
}

void SampleRowWriter::flush_buffer() {
  std::print(stream_, "{}", buffer_);
  buffer_.clear();
}

}  // namespace pqshake::report
