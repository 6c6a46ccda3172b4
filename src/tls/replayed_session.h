#pragma once

#include <cstddef>
#include <functional>
#include <vector>

#include "tls/recording.h"
#include "tls/step.h"

namespace pqshake::tls {

/// Stands in for a `Session`: it reports a recording's outputs, with their CPU times, once their input has arrived.
class ReplayedSession {
 public:
  explicit ReplayedSession(const SessionRecording& recording) : recording_{recording} {}

  /// As `tls::run_step`.
  void run_step(std::size_t input_bytes, const std::function<void(StepOutput)>& report);

  [[nodiscard]] const std::string& get_failure() const { return recording_.failure; }
  [[nodiscard]] Negotiated get_negotiated() const;
  [[nodiscard]] std::vector<TracedMessage> list_sent_messages() const;

 private:
  /// `step` begins `start` into the current call. Returns when it ends.
  Duration replay_step(const RecordedStep& step, Duration start, const std::function<void(StepOutput)>& report);
  [[nodiscard]] ByteBuffer make_write(std::size_t byte_count);

  const SessionRecording& recording_;
  std::size_t received_bytes_ = 0;
  std::size_t written_bytes_ = 0;
  std::size_t input_step_count_ = 0;
  std::size_t write_step_count_ = 0;
  bool has_more_to_write_ = false;
  Progress outcome_ = Progress::needs_input;  // Or `done` or `failed`, once a step has ended so.
};

}  // namespace pqshake::tls
