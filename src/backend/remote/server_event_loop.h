#pragma once

#include <atomic>
#include <cstdint>
#include <list>
#include <optional>

#include "os/tcp_socket.h"
#include "tls/server.h"

namespace pqshake::remote {

/// Serves a listener's connections on the calling thread. Several may share one listener.
class ServerEventLoop {
 public:
  struct Counts {
    std::int64_t connections = 0;
    std::int64_t handshakes = 0;
  };

  /// Shared by the event loops of one listener, since Linux may hand most connections to one of them.
  struct ConnectionLimit {
    std::size_t capacity;
    std::atomic<std::size_t> count = 0;
  };

  /// At capacity, a new connection evicts the one that has been idle longest.
  ServerEventLoop(os::TcpListener& listener, const tls::Server& server, ConnectionLimit& limit);

  /// Returns once the descriptor `stop_descriptor` is readable.
  Counts serve_connections(int stop_descriptor);

 private:
  struct ServerConnection final : tls::Observer {
    explicit ServerConnection(os::TcpSocket socket) : stream{std::move(socket)} {}
    void on_write(ByteView bytes) override { stream.write_bytes(bytes); }
    void on_milestone(Milestone /*milestone*/) override { is_handshake_done = true; }

    os::TcpSocket stream;
    std::optional<tls::Session> session;  // From the first byte on: an idle connection costs only its socket.
    tls::Progress progress = tls::Progress::needs_input;
    bool is_handshake_done = false;
    std::uint32_t events = 0;
    Instant last_activity;
    std::list<ServerConnection>::iterator position;
  };

  void accept_connection();
  void advance_connection(ServerConnection& connection);
  void update_interest(int operation, int descriptor, std::uint32_t events, void* owner);
  void close_connection(const ServerConnection& connection);

  os::TcpListener& listener_;
  const tls::Server& server_;
  ConnectionLimit& limit_;
  FileDescriptor epoll_;
  std::list<ServerConnection> connections_;  // Least recently active first.
  ByteBuffer input_;
  Counts counts_;
};

}  // namespace pqshake::remote
