#include "workflow/campaign.h"

#include <optional>
#include <ranges>
#include <string>
#include <utility>

#include "base/error.h"

namespace pqshake::workflow {
namespace {

// Slow failures trigger a peer check before their count reaches the source's limit.
constexpr Duration max_unconfirmed_time = std::chrono::seconds{2};

class Campaign {
 public:
  Campaign(SampleSource& source, SampleSink& sink, const ProgressCallback& on_progress)
      : source_{source}, sink_{sink}, on_progress_{on_progress} {}

  std::int64_t run_session(std::span<const Block> blocks) {
    sink_.begin_session(source_);
    source_.measure_blocks(blocks,
                           [this](std::vector<SampleRecord> records) { return receive_records(std::move(records)); });
    if (!unconfirmed_.empty()) confirm_failures();
    store_accepted_records();
    sink_.end_session(control_ == RunControl::abort);
    if (peer_error_) throw Error{*peer_error_};
    return stored_count_;
  }

 private:
  RunControl receive_records(std::vector<SampleRecord> records) {
    bool is_peer_suspect = false;
    for (SampleRecord& record : records) {
      is_peer_suspect |= record.peer_evidence == PeerEvidence::absent;
      if (record.peer_evidence == PeerEvidence::present && !peer_error_) accept_failures();
      const bool needs_confirmation = record.sample.status != Status::ok && source_.get_max_unconfirmed_count() > 0;
      (needs_confirmation ? unconfirmed_ : accepted_).push_back(std::move(record));
    }
    if (is_peer_suspect || (!records.empty() && is_confirmation_due())) confirm_failures();
    store_accepted_records();
    if (on_progress_ && control_ != RunControl::abort)
      control_ = on_progress_(stored_count_ + std::ssize(unconfirmed_));
    return peer_error_ && control_ == RunControl::proceed ? RunControl::drain : control_;
  }

  [[nodiscard]] bool is_confirmation_due() const {
    if (unconfirmed_.empty()) return false;
    Duration time_since_first{};
    for (const SampleRecord& record : unconfirmed_ | std::views::drop(1)) time_since_first += record.sample.total;
    return unconfirmed_.size() >= source_.get_max_unconfirmed_count() || time_since_first > max_unconfirmed_time;
  }

  void confirm_failures() {
    if (peer_error_ || control_ == RunControl::abort) return;
    peer_error_ = source_.check_peer();
    // The check may have polled the progress callback.
    if (!peer_error_ && control_ != RunControl::abort) accept_failures();
  }

  void accept_failures() { accepted_.append_range(std::exchange(unconfirmed_, {}) | std::views::as_rvalue); }

  void store_accepted_records() {
    for (const SampleRecord& record : accepted_) stored_count_ += record.sample.superseded ? 0 : 1;
    sink_.add_records(std::exchange(accepted_, {}));
  }

  SampleSource& source_;
  SampleSink& sink_;
  const ProgressCallback& on_progress_;
  std::vector<SampleRecord> accepted_;
  std::vector<SampleRecord> unconfirmed_;  // Failures since the server was last known to be running.
  std::optional<std::string> peer_error_;
  RunControl control_ = RunControl::proceed;
  std::int64_t stored_count_ = 0;
};

}  // namespace

std::int64_t run_campaign(SampleSource& source, std::span<const Block> blocks, SampleSink& sink,
                          const ProgressCallback& on_progress) {
  return Campaign{source, sink, on_progress}.run_session(blocks);
}

}  // namespace pqshake::workflow
