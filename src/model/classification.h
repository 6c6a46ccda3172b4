#pragma once

#include <optional>
#include <string>

#include "model/sample.h"

namespace pqshake {

/// What ended a connection, other than success.
struct Failure {
  Duration at;
  std::string reason;
  Status status = Status::failed;  // `timeout` if the peer was still waited for at the deadline.
};

[[nodiscard]] std::optional<Duration>& get_milestone_time(Sample& sample, Milestone milestone);

/// The trace time from which `total` and the timeout run. With `timer_start = hello` it is `connected`, when the client
/// begins to write its hello, so that generating the key shares is counted.
[[nodiscard]] Duration get_timer_origin(const Sample& sample, const Cell& cell);
/// The trace time at which the sample times out, given its progress so far.
[[nodiscard]] Duration get_deadline(const Sample& sample, const Cell& cell);

/// Whether the path refuses some of the sample's packets. Unlike a loss, that would happen again.
[[nodiscard]] bool has_path_obstacle(const Sample& sample, const Cell& cell);

/// Sets the status, reason and total of a sample whose connection has ended, whatever measured it.
///
/// A sample is `ok` if it reached the cell's `until` by the deadline, nothing failed before or after that, and the
/// server has finished or still could. A lost Finished, which TCP would send again, is therefore no failure.
void classify_sample(Sample& sample, const Cell& cell, const std::optional<Failure>& failure);

}  // namespace pqshake
