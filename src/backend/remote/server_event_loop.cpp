#include "backend/remote/server_event_loop.h"

#include <sys/epoll.h>

#include <array>

#include "base/clock.h"
#include "base/error.h"

namespace pqshake::remote {
namespace {

using tls::Progress;

constexpr Duration idle_timeout = std::chrono::seconds{120};
constexpr int eviction_interval_ms = 1000;
constexpr std::size_t max_server_read_bytes = 64 << 10;

}  // namespace

ServerEventLoop::ServerEventLoop(os::TcpListener& listener, const tls::Server& server, ConnectionLimit& limit)
    : listener_{listener},
      server_{server},
      limit_{limit},
      epoll_{check_syscall(::epoll_create1(EPOLL_CLOEXEC), "create an event queue")} {}

ServerEventLoop::Counts ServerEventLoop::serve_connections(int stop_descriptor) {
  update_interest(EPOLL_CTL_ADD, stop_descriptor, EPOLLIN, nullptr);
  update_interest(EPOLL_CTL_ADD, listener_.get_fd(), EPOLLIN | EPOLLEXCLUSIVE, &listener_);
  std::array<epoll_event, 64> events;
  while (true) {
    const int ready = ::epoll_wait(epoll_.get_value(), events.data(), events.size(), eviction_interval_ms);
    if (ready < 0 && errno == EINTR) continue;
    for (const epoll_event& event : std::span{events}.first(check_syscall(ready, "wait for connections"))) {
      if (event.data.ptr == nullptr) {
        while (!connections_.empty()) close_connection(connections_.front());
        return counts_;
      }
      if (event.data.ptr == &listener_) {
        accept_connection();
      } else {
        advance_connection(*static_cast<ServerConnection*>(event.data.ptr));
      }
    }
    // Evict only after the loop, since `events` holds pointers to connections.
    const auto is_over_capacity = [&] { return limit_.count > limit_.capacity && connections_.size() > 1; };
    while (!connections_.empty() &&
           (is_over_capacity() || get_monotonic_time() - connections_.front().last_activity > idle_timeout)) {
      close_connection(connections_.front());
    }
  }
}

void ServerEventLoop::accept_connection() {
  std::optional<os::AcceptedConnection> accepted = listener_.accept_connection();
  if (!accepted) return;
  ++counts_.connections;
  ++limit_.count;
  ServerConnection& connection = connections_.emplace_back(std::move(accepted->stream));
  connection.position = std::prev(connections_.end());
  connection.last_activity = get_monotonic_time();
  connection.events = EPOLLIN;
  update_interest(EPOLL_CTL_ADD, connection.stream.get_fd(), connection.events, &connection);
}

void ServerEventLoop::advance_connection(ServerConnection& connection) {
  os::TcpSocket& stream = connection.stream;
  connection.last_activity = get_monotonic_time();
  connections_.splice(connections_.end(), connections_, connection.position);
  stream.flush_backlog();

  // Nothing is read or written while a backlog waits, so that a peer which does not read cannot make it grow.
  if (!stream.has_backlog() && connection.progress != Progress::done) {
    input_.clear();
    // A client may half-close after its request, which must not truncate the response.
    if (connection.progress != Progress::has_more_to_write) stream.read_bytes(input_, max_server_read_bytes);
    if (!connection.session && !input_.empty()) connection.session = server_.create_session();
    if (connection.session) connection.progress = connection.session->process_input(input_, connection);
    const bool is_finished =
        connection.progress == Progress::done || (connection.session && connection.session->is_peer_closed());
    if (is_finished) connection.session->send_close_notify(connection);
  }

  const bool is_response_sent = connection.progress == Progress::done && !stream.has_backlog();
  if (is_response_sent || connection.progress == Progress::failed || stream.get_failure())
    return close_connection(connection);
  const bool needs_writability = stream.has_backlog() || connection.progress == Progress::has_more_to_write;
  const std::uint32_t events = needs_writability ? EPOLLOUT : EPOLLIN;
  if (std::exchange(connection.events, events) != events)
    update_interest(EPOLL_CTL_MOD, stream.get_fd(), events, &connection);
}

void ServerEventLoop::update_interest(int operation, int descriptor, std::uint32_t events, void* owner) {
  epoll_event event{.events = events, .data = {.ptr = owner}};
  check_syscall(::epoll_ctl(epoll_.get_value(), operation, descriptor, &event), "watch a socket");
}

void ServerEventLoop::close_connection(const ServerConnection& connection) {
  if (connection.is_handshake_done) ++counts_.handshakes;
  --limit_.count;
  connections_.erase(connection.position);
}

}  // namespace pqshake::remote
