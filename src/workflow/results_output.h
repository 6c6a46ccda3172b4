#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/output_file.h"
#include "model/sample_source.h"
#include "store/results_file.h"
#include "store/writer.h"
#include "workflow/progress_listener.h"

namespace pqshake::workflow {

inline constexpr std::string_view replacement_suffix = ".new";

/// A results file that a command writes. One that will replace a file is written as `NAME.new` beside it, and one for
/// a stream as a temporary file.
class ResultsOutput {
 public:
  /// Claims an existing file, to continue it.
  explicit ResultsOutput(std::filesystem::path path) : path_{std::move(path)}, writer_{std::in_place, path_} {}
  /// Creates nothing yet.
  explicit ResultsOutput(OutputFile output) : output_{std::move(output)} {}

  [[nodiscard]] bool is_continued() const { return !output_; }
  /// Where the file can be read now.
  [[nodiscard]] const std::filesystem::path& get_path() const { return path_; }
  [[nodiscard]] store::ResultsFile open_results() const { return store::ResultsFile{path_}; }
  /// Of a continued file, or after `record_campaign`.
  [[nodiscard]] store::Writer& get_writer() { return writer_.value(); }
  void close_writer() { writer_.reset(); }

  /// Creates the file with `header` unless it is continued, and measures `blocks` into it. The message of an error
  /// says how to resume with `resume_command`.
  void record_campaign(SampleSource& source, const RunHeader& header, std::span<const Block> blocks,
                       const std::string& command_line, std::string_view resume_command, ProgressListener& listener);
  /// Instead of `record_campaign`: an empty temporary file, for content that is written at once.
  [[nodiscard]] const std::filesystem::path& create_staging_file();

  /// Closes the writer, and moves a regular file to its final path. An incomplete run replaces nothing.
  void commit_file(bool is_complete);

  struct DeliveredFile {
    std::filesystem::path path;
    std::vector<std::string> notices;
  };

  /// Call it last: a stream gets the file only now, and cannot be read back.
  [[nodiscard]] DeliveredFile deliver_file();

 private:
  void create_file(const RunHeader& header);
  [[nodiscard]] std::string describe_recovery(std::string_view resume_command) const;

  std::optional<OutputFile> output_;
  std::unique_ptr<TemporaryFile> temporary_;
  std::optional<store::FileLock> replaced_;
  std::filesystem::path path_;
  std::optional<store::Writer> writer_;
};

}  // namespace pqshake::workflow
