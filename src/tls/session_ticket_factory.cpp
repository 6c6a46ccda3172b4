#include "tls/session_ticket_factory.h"

#include <algorithm>

#include "base/error.h"
#include "tls/in_memory.h"

namespace pqshake::tls {

// A ticket holds a random number that DER shortens half of the time, which may save a cipher block. Handing out only
// the longer form keeps the hello's size the same in every sample.
SessionTicketFactory::SessionTicketFactory(Client client, Server server)
    : client_{std::move(client)}, server_{std::move(server)} {
  constexpr int tries = 32;
  Counter counter = take_counter();
  for (int i = 0; i < tries; ++i) usual_bytes_ = std::max(usual_bytes_, get_ticket_bytes(counter.issue_ticket()));
  idle_.push_back(std::move(counter));
}

Ticket SessionTicketFactory::issue_ticket() {
  Counter counter = take_counter();
  Ticket ticket = counter.issue_ticket();
  while (get_ticket_bytes(ticket) < usual_bytes_) ticket = counter.issue_ticket();
  const std::scoped_lock lock{mutex_};
  idle_.push_back(std::move(counter));
  return ticket;
}

SessionTicketFactory::Counter SessionTicketFactory::take_counter() {
  if (const std::scoped_lock lock{mutex_}; !idle_.empty()) {
    Counter counter = std::move(idle_.back());
    idle_.pop_back();
    return counter;
  }
  Counter counter{.client = client_.create_session(), .server = server_.create_session()};
  run_handshake_in_memory(counter.client, counter.server);
  return counter;
}

Ticket SessionTicketFactory::Counter::issue_ticket() {
  Recorder message;
  send_ticket(server, message);
  Recorder reply;
  client.process_input(message.bytes, reply);
  Ticket ticket = take_ticket(client);
  if (!ticket) throw Error{"the client got no ticket: " + client.get_failure()};
  return ticket;
}

}  // namespace pqshake::tls
