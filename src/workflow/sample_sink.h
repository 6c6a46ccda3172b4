#pragma once

#include <functional>
#include <string>
#include <vector>

#include "model/sample_source.h"
#include "store/writer.h"

namespace pqshake::workflow {

/// Where a campaign puts its samples.
class SampleSink {
 public:
  virtual ~SampleSink() = default;

  virtual void begin_session(const SampleSource& /*source*/) {}
  /// Called about ten times a second, also with no records.
  virtual void add_records(std::vector<SampleRecord> records) = 0;
  /// `is_aborted`: the samples that were in flight are lost.
  virtual void end_session(bool /*is_aborted*/) {}
};

/// Appends a session to a results file, whose cell numbers the source must use.
class FileSink final : public SampleSink {
 public:
  FileSink(store::Writer& writer, std::string command_line) : writer_{writer}, command_line_{std::move(command_line)} {}

  void begin_session(const SampleSource& source) override;
  void add_records(std::vector<SampleRecord> records) override;
  void end_session(bool is_aborted) override;

 private:
  store::Writer& writer_;
  std::string command_line_;
};

/// Passes on each sample that is not superseded, so that none stays in memory.
class CallbackSink : public SampleSink {
 public:
  explicit CallbackSink(std::function<void(Sample)> on_sample) : on_sample_{std::move(on_sample)} {}

  void add_records(std::vector<SampleRecord> records) override {
    for (SampleRecord& record : records) {
      if (!record.sample.superseded) on_sample_(std::move(record.sample));
    }
  }

 private:
  std::function<void(Sample)> on_sample_;
};

/// Keeps the samples that are not superseded, with their traces. For small campaigns.
class MemorySink final : public CallbackSink {
 public:
  MemorySink() : CallbackSink{[this](Sample sample) { samples_.push_back(std::move(sample)); }} {}
  MemorySink(const MemorySink&) = delete;
  MemorySink& operator=(const MemorySink&) = delete;

  /// Sorted by cell and index.
  [[nodiscard]] std::vector<Sample> take_samples();

 private:
  std::vector<Sample> samples_;
};

}  // namespace pqshake::workflow
