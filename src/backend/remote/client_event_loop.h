#pragma once

#include <functional>
#include <list>
#include <memory>
#include <vector>

#include "backend/remote/connection.h"

namespace pqshake::remote {

/// Runs connections concurrently, on the calling thread.
class ClientEventLoop {
 public:
  /// Gets the connection when it has finished. It may start further connections.
  using CompletionHandler = std::function<void(Connection&)>;

  void start_connection(const Route& route, Connection::Exchange exchange, SendOptions delivery,
                        CompletionHandler handler);

  /// Waits until a connection can advance, but not beyond `limit`, and advances all that can.
  void process_events(Instant limit = Instant::max());
  void run_until_idle();
  /// The start of each wait is a busy poll, which avoids the wake-up latency of an idle core.
  void set_busy_poll_duration(Duration time) { busy_poll_duration_ = time; }

  [[nodiscard]] std::size_t get_open_count() const { return entries_.size(); }

 private:
  struct Entry {
    std::unique_ptr<Connection> connection;
    CompletionHandler handler;
  };

  /// As poll(2).
  int wait_for_sockets(Instant limit);

  Duration busy_poll_duration_{};
  std::list<Entry> entries_;
  std::vector<pollfd> sockets_;
};

}  // namespace pqshake::remote
