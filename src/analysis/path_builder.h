#pragma once

#include <algorithm>
#include <optional>

#include "analysis/critical_path.h"
#include "analysis/traced.h"

namespace pqshake::analysis {

[[nodiscard]] inline Cause get_cpu_cause(Side side) {
  return side == Side::client ? Cause::client_cpu : Cause::server_cpu;
}

/// Fills in the legs and causes of a critical path, from its end back to its origin.
class PathBuilder {
 public:
  PathBuilder(CriticalPath& path, Duration origin, Duration end) : path_{path}, origin_{origin}, cursor_{end} {}

  /// All later time has been attributed.
  [[nodiscard]] Duration get_cursor() const { return cursor_; }

  /// Attributes the time from `since` to the cursor, if there is any.
  void attribute_time(Cause cause, Duration since, std::optional<Side> at = {}) {
    since = std::max(since, origin_);
    if (since >= cursor_) return;
    path_.causes[cause] += cursor_ - since;
    // Each wait for a timer stays a leg of its own, which shows the back-off.
    if (!path_.legs.empty() && path_.legs.back().cause == cause && path_.legs.back().at == at && !is_loss(cause)) {
      path_.legs.back().begin = since;
    } else {
      path_.legs.push_back({since, cursor_, cause, at});
    }
    cursor_ = since;
  }

  /// Attributes the time that `packet` spent at the bottleneck after `link_free`, when that had finished with the
  /// needed packet `previous`. What it would have taken without cross traffic goes to `cause`.
  void attribute_bottleneck_time(Cause cause, const TracedPacket& packet, const TracedPacket* previous,
                                 Duration link_free) {
    const Duration since = std::max(packet.sent, link_free);
    const Duration start_alone = std::max(packet.sent, link_free - (previous ? previous->queueing : Duration{}));
    attribute_time(cause, packet.queueing > Duration{} ? std::max(since, start_alone + packet.queueing) : since);
    attribute_time(Cause::queueing, since);
  }

  void finish_path() {
    attribute_time(Cause::unattributed, origin_);
    std::ranges::reverse(path_.legs);
  }

 private:
  CriticalPath& path_;
  Duration origin_;
  Duration cursor_;
};

}  // namespace pqshake::analysis
