#include "workflow/results_output.h"

#include <format>

#include "base/command_line.h"
#include "base/error.h"
#include "store/journal.h"
#include "workflow/campaign.h"

namespace pqshake::workflow {

namespace fs = std::filesystem;

const fs::path& ResultsOutput::create_staging_file() {
  temporary_ = std::make_unique<TemporaryFile>(output_->get_staging_directory());
  return path_ = temporary_->get_path();
}

void ResultsOutput::create_file(const RunHeader& header) {
  path_ = output_->get_path();
  IfExists if_exists = output_->get_policy();
  if (output_->is_stream()) {
    fs::permissions(create_staging_file(), fs::perms::owner_read | fs::perms::owner_write);
    if_exists = IfExists::replace;
  } else if (output_->would_replace_content()) {
    replaced_ = store::lock_file(path_);
    path_ = (fs::is_symlink(path_) ? output_->get_target() : path_).string() + std::string{replacement_suffix};
    if_exists = IfExists::number;
  }
  path_ = writer_.emplace(path_, if_exists, header).get_path();
  if (replaced_) fs::permissions(path_, fs::status(replaced_->path).permissions());
}

void ResultsOutput::record_campaign(SampleSource& source, const RunHeader& header, std::span<const Block> blocks,
                                    const std::string& command_line, std::string_view resume_command,
                                    ProgressListener& listener) {
  if (!writer_) create_file(header);
  const CampaignProgress progress{listener,
                                  {.kind = header.source,
                                   .is_serial = source.is_serial(),
                                   .sample_count = count_samples(blocks),
                                   .cell_count = header.plan.cells.size(),
                                   .path = writer_->get_path()}};
  try {
    FileSink sink{*writer_, command_line};
    run_campaign(source, blocks, sink, progress.make_callback());
  } catch (const std::exception& error) {
    throw Error{std::format("{}\n{}", error.what(), describe_recovery(resume_command))};
  }
}

void ResultsOutput::commit_file(bool is_complete) {
  close_writer();
  const bool is_staged = replaced_ || (temporary_ && !output_->is_stream());
  if (!is_staged || !is_complete) return;
  path_ = store::install_results(path_, *output_);
  replaced_.reset();
  temporary_.reset();
}

ResultsOutput::DeliveredFile ResultsOutput::deliver_file() {
  DeliveredFile delivery{.path = temporary_ ? store::install_results(path_, *output_) : path_};
  if (replaced_) {
    delivery.notices.push_back(
        std::format("{} is unchanged, because this run is incomplete.", replaced_->path.string()));
  }
  const fs::path original = fs::path{path_}.replace_extension();
  if (is_continued() && path_.extension() == replacement_suffix && fs::exists(original)) {
    delivery.notices.push_back(std::format("{0} still holds the older results. To replace them: mv {1} {0}",
                                           quote_for_shell(original.string()), quote_for_shell(path_.string())));
  }
  return delivery;
}

std::string ResultsOutput::describe_recovery(std::string_view resume_command) const {
  if (temporary_) return "Nothing was written.";
  return std::format("{}What was saved is safe. To go on: {} {}",
                     replaced_ ? replaced_->path.string() + " is unchanged. " : "", resume_command,
                     quote_for_shell(path_.string()));
}

}  // namespace pqshake::workflow
