#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <utility>

#include "base/bytes.h"
#include "base/file_descriptor.h"
#include "base/units.h"
#include "os/netlink.h"

struct tpacket2_hdr;

namespace pqshake::os {

/// A packet that a host has sent.
struct ReceivedPacket {
  ByteBuffer datagram;  // From its IP header on.
  DeviceIndex device;
  Instant send_time;  // The kernel's timestamp.
};

/// Reads and writes IP packets on every device of the namespace that the thread was in at construction.
class PacketSocket {
 public:
  explicit PacketSocket(int max_mtu);

  /// The oldest unread packet. Makes no system call.
  [[nodiscard]] std::optional<ReceivedPacket> receive_packet();
  /// The host has handled the packet, and sent its replies, when this returns. False if the kernel dropped it.
  [[nodiscard]] bool send_packet(DeviceIndex device, ByteView ip_packet);
  /// Whether packets were missed or the system clock was stepped since the last call.
  [[nodiscard]] bool take_capture_error() { return std::exchange(has_capture_error_, false); }
  /// Readable while `receive_packet` has a packet.
  [[nodiscard]] int get_fd() const { return socket_.get_value(); }

 private:
  struct RingDeleter {
    std::size_t byte_count;
    void operator()(std::uint8_t* ring) const;
  };

  [[nodiscard]] Instant convert_timestamp(const tpacket2_hdr& header);

  FileDescriptor socket_;
  std::size_t frame_bytes_;
  std::unique_ptr<std::uint8_t, RingDeleter> ring_;
  std::size_t next_frame_index_ = 0;
  Duration clock_offset_;
  bool has_capture_error_ = false;
};

}  // namespace pqshake::os
