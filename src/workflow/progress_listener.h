#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string_view>

#include "model/records.h"
#include "model/run_control.h"

namespace pqshake::workflow {

struct CampaignInfo {
  RunKind kind = RunKind::emulated;
  bool is_recheck = false;
  bool is_serial = false;
  std::int64_t sample_count = 0;
  std::size_t cell_count = 0;
  std::filesystem::path path;
};

/// Shows the progress of a workflow that measures, and can interrupt it.
class ProgressListener {
 public:
  virtual ~ProgressListener() = default;

  virtual void begin_campaign(const CampaignInfo& info) = 0;
  /// Called about ten times a second between `begin_campaign` and `end_campaign`.
  virtual RunControl update_progress(std::int64_t finished_count) = 0;
  virtual void end_campaign() noexcept = 0;
  virtual void begin_survey(std::string_view name, std::size_t cell_count) = 0;
  /// `text` may have several lines.
  virtual void show_notice(std::string_view text) = 0;
};

/// Brackets a campaign with `begin_campaign` and `end_campaign`.
class CampaignProgress {
 public:
  CampaignProgress(ProgressListener& listener, const CampaignInfo& info) : listener_{listener} {
    listener_.begin_campaign(info);
  }
  CampaignProgress(const CampaignProgress&) = delete;
  ~CampaignProgress() { listener_.end_campaign(); }

  [[nodiscard]] auto make_callback() const {
    return [this](std::int64_t finished_count) { return listener_.update_progress(finished_count); };
  }

 private:
  ProgressListener& listener_;
};

}  // namespace pqshake::workflow
