#pragma once

#include <optional>

#include "link/stage.h"
#include "protocol/build.h"

namespace pqshake::link {

/// A hop that drops datagrams above `path_mtu` and, with `icmp`, reports that to the sender. It never fragments.
class LowMtuStage {
 public:
  explicit LowMtuStage(const StageConfig& config)
      : mtu_{config.path.path_mtu}, sends_icmp_{config.path.icmp}, one_way_delay_{config.path.rtt / 2} {}

  void process_datagram(Transit& transit) const {
    if (!mtu_ || std::ssize(transit.datagram) <= *mtu_) return;
    transit.drop_datagram(Fate::too_big);
    if (sends_icmp_) transit.send_reply(protocol::build_too_big_error(transit.datagram, *mtu_), one_way_delay_);
  }

 private:
  std::optional<int> mtu_;
  bool sends_icmp_;
  Duration one_way_delay_;
};

}  // namespace pqshake::link
