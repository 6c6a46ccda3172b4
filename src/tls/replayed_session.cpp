#include "tls/replayed_session.h"

#include <algorithm>
#include <cstdint>

namespace pqshake::tls {

// A real server reads before it continues a long response, so the client's Finished can overtake the response to its
// early data. That is why the two kinds of step advance separately.
void ReplayedSession::run_step(std::size_t input_bytes, const std::function<void(StepOutput)>& report) {
  received_bytes_ += input_bytes;
  const bool was_writing = has_more_to_write_;
  Duration cpu_time{};
  while (input_step_count_ < recording_.input_steps.size() &&
         recording_.input_steps[input_step_count_].input_end <= received_bytes_) {
    cpu_time = replay_step(recording_.input_steps[input_step_count_++], cpu_time, report);
  }
  if (was_writing) {
    has_more_to_write_ = false;
    cpu_time = replay_step(recording_.write_steps.at(write_step_count_++), cpu_time, report);
  }
  report({cpu_time, has_more_to_write_ ? Progress::has_more_to_write : outcome_});
}

Duration ReplayedSession::replay_step(const RecordedStep& step, Duration start,
                                      const std::function<void(StepOutput)>& report) {
  for (const RecordedOutput& output : step.outputs) {
    if (const auto* byte_count = std::get_if<std::size_t>(&output.value)) {
      report({start + output.cpu, make_write(*byte_count)});
    } else {
      report({start + output.cpu, std::get<Milestone>(output.value)});
    }
  }
  if (step.progress == Progress::has_more_to_write) {
    has_more_to_write_ = true;
  } else if (step.progress != Progress::needs_input) {
    outcome_ = step.progress;
  }
  return start + step.cpu;
}

ByteBuffer ReplayedSession::make_write(std::size_t byte_count) {
  ByteBuffer bytes(byte_count);
  if (written_bytes_ < recording_.hello.size()) {
    const ByteView rest = ByteView{recording_.hello}.subspan(written_bytes_);
    std::ranges::copy(rest.first(std::min(byte_count, rest.size())), bytes.begin());
  }
  written_bytes_ += byte_count;
  return bytes;
}

Negotiated ReplayedSession::get_negotiated() const {
  return input_step_count_ == 0 ? Negotiated{} : recording_.input_steps[input_step_count_ - 1].negotiated;
}

std::vector<TracedMessage> ReplayedSession::list_sent_messages() const {
  std::vector<TracedMessage> messages;
  messages.reserve(recording_.sent_messages.size());
  for (const TracedMessage& message : recording_.sent_messages) {
    if ((messages.empty() ? 0 : messages.back().end) >= written_bytes_) break;
    // A response is one message, however much of it has been written.
    messages.push_back({message.kind, std::min(message.end, static_cast<std::uint32_t>(written_bytes_))});
  }
  return messages;
}

}  // namespace pqshake::tls
