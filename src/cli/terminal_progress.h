#pragma once

#include <optional>

#include "report/progress.h"
#include "workflow/progress_listener.h"

namespace pqshake::cli {

/// Shows progress on standard error. During a campaign, the first SIGINT or SIGTERM drains it, the second aborts it,
/// and the third ends the process.
class TerminalProgress final : public workflow::ProgressListener {
 public:
  void begin_campaign(const workflow::CampaignInfo& info) override;
  RunControl update_progress(std::int64_t finished_count) override;
  void end_campaign() noexcept override;
  void begin_survey(std::string_view name, std::size_t cell_count) override;
  void show_notice(std::string_view text) override;

 private:
  std::optional<report::ProgressBar> bar_;
  bool has_announced_drain_ = false;
};

}  // namespace pqshake::cli
