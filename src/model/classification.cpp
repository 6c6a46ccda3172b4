#include "model/classification.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "model/sample_draws.h"
#include "model/settings.h"

namespace pqshake {
namespace {

// With `timer_start = hello`, the cell's timeout does not cover the TCP handshake. This allows five SYNs.
constexpr Duration min_connect_timeout = std::chrono::seconds{20};

std::string describe_wait(const Sample& sample) {
  if (!sample.connected) return "waiting for the TCP handshake";
  if (!sample.client_done) return "waiting for the server's handshake";
  if (!sample.server_done) return "waiting for the client's Finished";
  return "waiting for the response";
}

/// Empty if the path refuses none of the packets that go in `direction`.
std::string_view describe_obstacle(const Sample& sample, const Cell& cell, std::optional<Direction> direction = {}) {
  // Deriving the stream key is slow, and only the path MTU matters here.
  const bool has_path_mtu = has_matching_path(cell, [](const PathSpec& path) { return path.path_mtu.has_value(); });
  const PathSpec& path = has_path_mtu ? get_sample_path(cell, get_stream_key(cell), sample.index) : cell.path;
  for (const TracedPacket& packet : sample.trace.packets) {
    if (direction.value_or(packet.direction) != packet.direction) continue;
    if (packet.fate == Fate::filtered) return "; the middlebox refused a split hello";
    // By size and not by fate, which a random loss may have decided first.
    if (path.path_mtu && !path.icmp && packet.ip_bytes > *path.path_mtu)
      return "; packets above the path MTU were dropped";
  }
  return "";
}

}  // namespace

std::optional<Duration>& get_milestone_time(Sample& sample, Milestone milestone) {
  switch (milestone) {
    case Milestone::client_done:
      return sample.client_done;
    case Milestone::server_done:
      return sample.server_done;
    case Milestone::first_byte:
      return sample.first_byte;
    case Milestone::last_byte:
      return sample.last_byte;
  }
  std::unreachable();
}

Duration get_timer_origin(const Sample& sample, const Cell& cell) {
  return cell.timer_start == TimerStart::hello ? sample.connected.value_or(Duration{}) : Duration{};
}

Duration get_deadline(const Sample& sample, const Cell& cell) {
  if (cell.timer_start == TimerStart::hello && !sample.connected) return std::max(cell.timeout, min_connect_timeout);
  return get_timer_origin(sample, cell) + cell.timeout;
}

bool has_path_obstacle(const Sample& sample, const Cell& cell) { return !describe_obstacle(sample, cell).empty(); }

void classify_sample(Sample& sample, const Cell& cell, const std::optional<Failure>& failure) {
  const Duration origin = get_timer_origin(sample, cell);
  const Duration deadline = get_deadline(sample, cell);
  // A step that began in time may have ended too late.
  for (auto* time : {&sample.client_done, &sample.server_done, &sample.first_byte, &sample.last_byte}) {
    if (*time > deadline) time->reset();
  }
  const auto reached = get_milestone_time(sample, cell.until);
  const bool is_server_blocked = !sample.server_done && !describe_obstacle(sample, cell, Direction::up).empty();
  if (reached && !failure && !is_server_blocked) {
    sample.status = Status::ok;
    sample.total = *reached - origin;
    return;
  }
  // However late it comes, a failure cancels a handshake that looked good.
  const bool has_failure = failure && (failure->at <= deadline || reached || failure->status == Status::timeout);
  sample.status = has_failure ? failure->status : Status::timeout;
  sample.total = sample.status == Status::failed ? std::min(failure->at - origin, cell.timeout) : cell.timeout;
  sample.reason = has_failure ? failure->reason : describe_wait(sample);
  sample.reason += describe_obstacle(sample, cell);
}

}  // namespace pqshake
