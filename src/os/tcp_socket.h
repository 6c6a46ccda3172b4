#pragma once

#include <optional>
#include <string>

#include "base/bytes.h"
#include "base/file_descriptor.h"
#include "model/trace.h"
#include "protocol/packet.h"

namespace pqshake::os {

/// A non-blocking TCP socket. Errors from the peer or the path set `failure`; only local errors throw.
class TcpSocket {
 public:
  explicit TcpSocket(FileDescriptor socket) : socket_{std::move(socket)} {}
  /// A socket in the calling thread's network namespace.
  [[nodiscard]] static TcpSocket open_socket(IpVersion version);

  void bind_address(const protocol::SocketAddress& local);
  void set_nodelay(bool is_enabled);
  /// Closing will reset the connection, and leave nothing behind that holds its port.
  void set_abortive_close();
  void connect_to(const protocol::SocketAddress& remote);

  /// Buffers the bytes that the kernel does not accept, for `flush`.
  void write_bytes(ByteView bytes);
  void flush_backlog();
  [[nodiscard]] bool has_backlog() const { return flushed_byte_count_ < backlog_.size(); }

  /// Appends up to `limit` received bytes to `input`, and returns their count.
  std::size_t read_bytes(ByteBuffer& input, std::size_t limit = SIZE_MAX);

  /// Set once the connection has been refused, reset or closed by the peer.
  [[nodiscard]] const std::optional<std::string>& get_failure() const { return failure_; }
  [[nodiscard]] CongestionState read_congestion_state() const;
  [[nodiscard]] int get_fd() const { return socket_.get_value(); }

 private:
  std::size_t send_bytes(ByteView bytes);
  void record_error();

  FileDescriptor socket_;
  ByteBuffer backlog_;
  std::size_t flushed_byte_count_ = 0;
  std::optional<std::string> failure_;
};

struct AcceptedConnection {
  TcpSocket stream;
  protocol::SocketAddress peer;
};

/// A non-blocking listening socket.
class TcpListener {
 public:
  /// Accepted connections inherit the options that were set on `socket`.
  TcpListener(TcpSocket socket, const protocol::SocketAddress& local);

  /// Empty if no connection is waiting.
  [[nodiscard]] std::optional<AcceptedConnection> accept_connection();
  [[nodiscard]] int get_fd() const { return socket_.get_fd(); }

 private:
  TcpSocket socket_;
};

}  // namespace pqshake::os
