#include "os/packet_socket.h"

#include <linux/if_ether.h>
#include <linux/if_packet.h>
#include <netinet/in.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include <algorithm>
#include <atomic>
#include <bit>

#include "base/clock.h"
#include "base/error.h"

namespace pqshake::os {
namespace {

using namespace std::chrono_literals;

// A ring, unlike a socket buffer, is not capped by the machine's rmem_max.
constexpr unsigned ring_frame_count = 2048;
constexpr unsigned block_bytes = 64 * 1024;
constexpr unsigned frame_overhead = 128;
constexpr Duration max_clock_read_gap = 20us;
// Well above the error that `max_clock_read_gap` allows in each of two readings.
constexpr Duration min_clock_step = 100us;

template <class Value>
void set_packet_option(const FileDescriptor& socket, int name, const Value& value) {
  check_syscall(::setsockopt(socket.get_value(), SOL_PACKET, name, &value, sizeof value), "set up the packet socket");
}

/// The system clock minus the steady clock. Retries if the thread was preempted between the readings.
Duration read_clock_offset() {
  for (;;) {
    const Instant before = get_monotonic_time();
    const Duration system = std::chrono::system_clock::now().time_since_epoch();
    if (get_monotonic_time() - before < max_clock_read_gap) return system - before.time_since_epoch();
  }
}

}  // namespace

PacketSocket::PacketSocket(int max_mtu)
    : socket_{check_syscall(::socket(AF_PACKET, SOCK_DGRAM | SOCK_CLOEXEC, 0), "open a packet socket")},
      frame_bytes_{std::bit_ceil(max_mtu + frame_overhead)},
      ring_{nullptr, RingDeleter{frame_bytes_ * ring_frame_count}},
      clock_offset_{read_clock_offset()} {
  const std::size_t ring_bytes = ring_.get_deleter().byte_count;
  set_packet_option(socket_, PACKET_VERSION, int{TPACKET_V2});
  set_packet_option(socket_, PACKET_QDISC_BYPASS, 1);  // Also keeps injected packets out of the ring.
  set_packet_option(socket_, PACKET_RX_RING,
                    tpacket_req{block_bytes, static_cast<unsigned>(ring_bytes / block_bytes),
                                static_cast<unsigned>(frame_bytes_), ring_frame_count});
  void* ring = ::mmap(nullptr, ring_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, socket_.get_value(), 0);
  check_syscall(ring == MAP_FAILED ? -1 : 0, "map the packet ring");
  ring_.reset(static_cast<std::uint8_t*>(ring));

  const sockaddr_ll all_devices{.sll_family = AF_PACKET, .sll_protocol = htons(ETH_P_ALL)};
  check_syscall(::bind(socket_.get_value(), reinterpret_cast<const sockaddr*>(&all_devices), sizeof all_devices),
                "bind the packet socket");
}

void PacketSocket::RingDeleter::operator()(std::uint8_t* ring) const { ::munmap(ring, byte_count); }

std::optional<ReceivedPacket> PacketSocket::receive_packet() {
  std::uint8_t* slot = ring_.get() + next_frame_index_ * frame_bytes_;
  auto& header = *reinterpret_cast<tpacket2_hdr*>(slot);
  const std::atomic_ref status{header.tp_status};
  const auto flags = status.load(std::memory_order_acquire);
  if ((flags & TP_STATUS_USER) == 0) return std::nullopt;

  if ((flags & TP_STATUS_LOSING) != 0) {
    tpacket_stats statistics{};  // Reading them clears the flag for later frames.
    socklen_t size = sizeof statistics;
    check_syscall(::getsockopt(get_fd(), SOL_PACKET, PACKET_STATISTICS, &statistics, &size),
                  "read the packet socket's statistics");
    has_capture_error_ |= statistics.tp_drops > 0;
  }
  const auto& origin = *reinterpret_cast<const sockaddr_ll*>(slot + TPACKET2_HDRLEN - sizeof(sockaddr_ll));
  ReceivedPacket packet{ByteBuffer(slot + header.tp_net, slot + header.tp_net + header.tp_snaplen),
                        DeviceIndex{origin.sll_ifindex}, convert_timestamp(header)};
  status.store(TP_STATUS_KERNEL, std::memory_order_release);
  next_frame_index_ = (next_frame_index_ + 1) % ring_frame_count;
  return packet;
}

// The kernel timestamps with the system clock, which can be stepped.
Instant PacketSocket::convert_timestamp(const tpacket2_hdr& header) {
  const Duration offset = read_clock_offset();
  has_capture_error_ |= std::chrono::abs(offset - std::exchange(clock_offset_, offset)) > min_clock_step;
  return std::min(get_monotonic_time(),
                  Instant{std::chrono::seconds{header.tp_sec} + Duration{header.tp_nsec} - offset});
}

bool PacketSocket::send_packet(DeviceIndex device, ByteView ip_packet) {
  const std::uint16_t protocol = ip_packet.front() >> 4U == 4 ? ETH_P_IP : ETH_P_IPV6;
  sockaddr_ll destination{.sll_family = AF_PACKET,
                          .sll_protocol = htons(protocol),
                          .sll_ifindex = std::to_underlying(device),
                          .sll_halen = host_hardware_address.size()};
  std::ranges::copy(host_hardware_address, destination.sll_addr);
  const auto sent = ::sendto(get_fd(), ip_packet.data(), ip_packet.size(), 0, reinterpret_cast<sockaddr*>(&destination),
                             sizeof destination);
  if (sent < 0 && errno == ENOBUFS) return false;
  check_syscall(sent, "deliver a packet");
  return true;
}

}  // namespace pqshake::os
