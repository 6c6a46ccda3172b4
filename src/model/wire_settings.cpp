#include "model/wire_settings.h"

#include <algorithm>
#include <array>

#include "model/settings.h"

namespace pqshake {

bool is_wire_setting(std::string_view key) {
  constexpr std::array other_keys{"path_mtu", "icmp",    "mss_clamp",  "middlebox",          "mtu",          "ip",
                                  "initcwnd", "nodelay", "timestamps", "address_validation", "datagram_size"};
  return (find_setting(key)->area == Setting::Area::handshake && key != "response") ||
         std::ranges::contains(other_keys, key);
}

Cell make_wire_cell(const Cell& cell) {
  // Without delay, ACKs would arrive between one flight's writes and open the window, which no real path does.
  constexpr Duration rtt = std::chrono::milliseconds{20};
  Cell result{.handshake = cell.handshake,
              .transport = cell.transport,
              .tcp = cell.tcp,
              .quic = cell.quic,
              .samples = 1,
              .batches = 1,
              .labels = cell.labels};
  result.tcp.cc = TcpSpec{}.cc;
  result.tcp.syn_backoff = TcpSpec{}.syn_backoff;
  result.tcp.rto_min = TcpSpec{}.rto_min;
  result.quic.initial_rtt = QuicSpec{}.initial_rtt;
  result.handshake.response_bytes = cell.handshake.mode == Mode::early_data ? 1 : 0;
  // QUIC paces by its initial RTT, which on a shorter path would hide the waits for the window. Its time is virtual.
  result.path = {.rtt = cell.transport == Transport::quic ? result.quic.initial_rtt : rtt,
                 .path_mtu = cell.path.path_mtu,
                 .icmp = cell.path.icmp,
                 .mss_clamp = cell.path.mss_clamp,
                 .middlebox = cell.path.middlebox};
  return result;
}

}  // namespace pqshake
