#pragma once

#include "link/link.h"

namespace pqshake::link {

/// The two links of one connection. No other measured connection shares them.
class Path {
 public:
  Path(const PathSpec& spec, RandomKey key)
      : links_{{Link{spec, Direction::up, key}, Link{spec, Direction::down, key}}} {}

  /// May rewrite `datagram`, which starts at its IP header.
  [[nodiscard]] LinkResult send_datagram(Direction direction, Duration send_time, ByteSpan datagram) {
    return links_[direction].send_datagram(send_time, datagram);
  }

 private:
  PerDirection<Link> links_;
};

}  // namespace pqshake::link
