#include "backend/remote/client_event_loop.h"

#include <sched.h>

#include <algorithm>

#include "backend/remote/client_connection.h"
#include "backend/remote/quic_connection.h"
#include "base/clock.h"
#include "base/error.h"

namespace pqshake::remote {

void ClientEventLoop::start_connection(const Route& route, Connection::Exchange exchange, SendOptions delivery,
                                       CompletionHandler handler) {
  std::unique_ptr<Connection> connection;
  if (route.transport == Transport::quic) {
    connection = std::make_unique<QuicConnection>(route, std::move(exchange), delivery);
  } else {
    connection = std::make_unique<ClientConnection>(route, std::move(exchange), delivery);
  }
  entries_.push_back({std::move(connection), std::move(handler)});
}

void ClientEventLoop::process_events(Instant limit) {
  sockets_.clear();
  for (const Entry& entry : entries_) {
    sockets_.push_back(entry.connection->get_poll_request());
    limit = std::min(limit, entry.connection->is_finished() ? get_monotonic_time() : entry.connection->get_wake_time());
  }
  const int ready = wait_for_sockets(limit);
  if (ready < 0 && errno == EINTR) return;
  check_syscall(ready, "wait for sockets");

  // Handlers run last, so that their work enters no other connection's time.
  std::list<Entry> finished;
  auto entry = entries_.begin();
  for (const pollfd& socket : sockets_) {
    const auto current = entry++;
    if (!current->connection->is_finished()) current->connection->handle_events(socket.revents);
    if (current->connection->is_finished()) finished.splice(finished.end(), entries_, current);
  }
  for (Entry& item : finished) item.handler(*item.connection);
}

int ClientEventLoop::wait_for_sockets(Instant limit) {
  for (const Instant busy_poll_end = std::min(limit, get_monotonic_time() + busy_poll_duration_);
       get_monotonic_time() < busy_poll_end; ::sched_yield()) {
    if (const int ready = ::poll(sockets_.data(), sockets_.size(), 0); ready != 0) return ready;
  }
  const auto wait = std::chrono::ceil<std::chrono::milliseconds>(std::max(limit - get_monotonic_time(), Duration{}));
  return ::poll(sockets_.data(), sockets_.size(), static_cast<int>(wait.count()));
}

void ClientEventLoop::run_until_idle() {
  while (!entries_.empty()) process_events();
}

}  // namespace pqshake::remote
