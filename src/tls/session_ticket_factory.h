#pragma once

#include <mutex>
#include <vector>

#include "tls/client.h"
#include "tls/server.h"

namespace pqshake::tls {

/// Gets fresh tickets, each with a secret of its own, without a handshake for each: it keeps connections open in
/// memory, and has their server send one more. Any number of threads may use one at once.
class SessionTicketFactory {
 public:
  SessionTicketFactory(Client client, Server server);

  [[nodiscard]] Ticket issue_ticket();

 private:
  struct Counter {
    Session client;
    Session server;

    Ticket issue_ticket();
  };

  Counter take_counter();

  Client client_;
  Server server_;
  std::size_t usual_bytes_ = 0;
  std::mutex mutex_;
  std::vector<Counter> idle_;
};

}  // namespace pqshake::tls
