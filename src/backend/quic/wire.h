#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "backend/quic/endpoint.h"
#include "base/range.h"
#include "link/path.h"
#include "model/sample.h"

namespace pqshake::quic {

struct ArrivingDatagram {
  Duration arrival_time{};
  std::uint32_t packet_index = 0;  // In the trace.
  ByteBuffer payload;
};

/// Carries one connection's datagrams over the emulated path, and records them in the trace and capture of `sample`.
class Wire {
 public:
  Wire(const PathSpec& path, RandomKey key, IpVersion ip, bool captures, Sample& sample)
      : path_{path, key}, ip_{ip}, captures_{captures}, sample_{sample} {}

  /// Records `burst` as a write of the trace's last step, and sends it at that step's end.
  void send_burst(std::vector<Datagram> burst);

  [[nodiscard]] std::optional<Duration> get_next_arrival_time(Side receiver) const;
  /// The earliest datagram that has reached `receiver` by `time`.
  [[nodiscard]] std::optional<ArrivingDatagram> take_datagram(Side receiver, Duration time);

  /// The CRYPTO and STREAM bytes that `sender` has sent at least once.
  [[nodiscard]] std::int64_t count_sent_bytes(Side sender) const { return sent_bytes_[sender]; }
  /// When the first ICMP error reaches its host.
  [[nodiscard]] std::optional<Duration> get_icmp_time() const { return icmp_time_; }

 private:
  void send_datagram(Side sender, Duration time, Datagram datagram);

  link::Path path_;
  IpVersion ip_;
  bool captures_;
  Sample& sample_;
  PerSide<std::deque<ArrivingDatagram>> arrivals_;  // By receiver, in order of time.
  PerSide<std::array<RangeSet, 3>> sent_ranges_;    // For each packet number space.
  PerSide<std::int64_t> sent_bytes_;
  std::optional<Duration> icmp_time_;
};

/// Converts the ranges that `Wire` recorded to offsets in the streams that `trace.messages` describes.
void concatenate_streams(Trace& trace);

}  // namespace pqshake::quic
