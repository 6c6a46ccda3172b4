#pragma once

#include <cstdint>
#include <cstdio>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "model/results.h"
#include "model/sample_columns.h"
#include "model/settings.h"

namespace pqshake::report {

/// Streams samples, with the columns of the `samples` view, as CSV or as a JSON array.
class SampleRowWriter {
 public:
  enum class Syntax : std::uint8_t { csv, json };

  /// `column_names` are those of `select_columns`.
  SampleRowWriter(const Results& results, Syntax syntax, std::FILE* stream,
                  std::span<const std::string> column_names = {});

  /// Fastest if a cell's samples come together.
  void write_row(const StoredSample& row);
  void finish_output();

 private:
  /// Text that many rows share, and then the value of `column` unless that is null.
  struct RowPart {
    std::string text;
    const SampleColumn* column = nullptr;
  };

  /// All columns, with NULL in those that differ from sample to sample.
  [[nodiscard]] std::vector<NamedField> list_fields(std::uint32_t cell_index, std::size_t member_index,
                                                    std::string host) const;
  [[nodiscard]] std::vector<RowPart> make_row_parts(const StoredSample& row, std::size_t member_index) const;
  [[nodiscard]] std::string format_value(const Field& value) const;
  void flush_buffer();

  const Results& results_;
  Syntax syntax_;
  std::FILE* stream_;
  std::vector<std::size_t> column_indices_;
  std::string buffer_;
  std::optional<std::uint32_t> cell_;
  RandomKey stream_key_{0};
  /// For `cell_`, by the member of its path mix and the session.
  std::map<std::pair<std::size_t, std::uint32_t>, std::vector<RowPart>> row_parts_;
};

}  // namespace pqshake::report
