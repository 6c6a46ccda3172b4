#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "base/bytes.h"
#include "model/trace.h"
#include "protocol/packet.h"

namespace pqshake::tcp {

/// The client's and the server's TCP socket of one connection. No call blocks, and the packets that a call causes have
/// been sent when it returns.
class SocketPair {
 public:
  virtual ~SocketPair() = default;

  [[nodiscard]] virtual const protocol::SocketAddress& get_client_address() const = 0;

  virtual void connect_client() = 0;
  /// Opens the server's socket if the TCP handshake is complete.
  virtual void accept_connection() = 0;
  /// Passes a datagram to the host of `side`. False if the host dropped it.
  [[nodiscard]] virtual bool deliver_datagram(Side side, ByteView datagram) = 0;
  virtual void close_sockets() = 0;
  /// The functions below require this.
  [[nodiscard]] virtual bool is_open(Side side) const = 0;

  /// Bytes that do not fit into the send buffer form the backlog.
  virtual void write_bytes(Side side, ByteView bytes) = 0;
  virtual void flush_backlog(Side side) = 0;
  /// Appends the received bytes to `input`, and returns their count.
  virtual std::size_t read_bytes(Side side, ByteBuffer& input) = 0;

  [[nodiscard]] virtual std::optional<std::string> get_failure(Side side) const = 0;
  [[nodiscard]] virtual bool has_backlog(Side side) const = 0;
  /// Whether written bytes still wait for the window or for pacing.
  [[nodiscard]] virtual bool has_unsent_bytes(Side side) const = 0;
  [[nodiscard]] virtual bool has_left_slow_start(Side side) const = 0;
  [[nodiscard]] virtual CongestionState read_congestion_state(Side side) const = 0;
};

}  // namespace pqshake::tcp
