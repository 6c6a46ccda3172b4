#pragma once

#include <optional>
#include <string>

#include "base/bytes.h"
#include "base/file_descriptor.h"
#include "protocol/packet.h"

namespace pqshake::remote {

/// A connected, non-blocking UDP socket that never fragments. Errors from the peer or the path set the failure.
class UdpSocket {
 public:
  explicit UdpSocket(const protocol::SocketAddress& peer);

  /// A datagram that exceeds the MTU or the send buffer is lost, as it would be on the path.
  void send_datagram(ByteView payload);
  /// Empty if none is waiting. The view is valid until this thread's next call.
  [[nodiscard]] std::optional<ByteView> receive_datagram();

  [[nodiscard]] const std::optional<std::string>& get_failure() const { return failure_; }
  [[nodiscard]] int get_fd() const { return socket_.get_value(); }

 private:
  void record_error();

  FileDescriptor socket_;
  std::optional<std::string> failure_;
};

}  // namespace pqshake::remote
