#include "backend/remote/client_connection.h"

#include <gtest/gtest.h>
#include <sys/socket.h>

#include "backend/remote/resolver.h"
#include "os/socket_address.h"

namespace pqshake::remote {
namespace {

/// Whether the listener sees the connection only once the query's bytes are readable.
bool is_accepted_with_data() {
  constexpr Duration timeout = std::chrono::seconds{30};
  os::TcpListener listener{os::TcpSocket::open_socket(IpVersion::v4),
                           resolve_host({"127.0.0.1", 0}, IpVersion::v4, timeout).front()};
  os::SystemAddress local;
  EXPECT_EQ(::getsockname(listener.get_fd(), local.get_sockaddr(), &local.size), 0);

  const ByteBuffer record{22, 3, 1, 0, 1, 0};
  ClientConnection connection{{.address = os::from_system_address(local), .timeout = timeout},
                              RawQuery{record},
                              {.defers_handshake_ack = true}};
  pollfd request = connection.get_poll_request();
  EXPECT_EQ(::poll(&request, 1, 30'000), 1);
  if (listener.accept_connection()) return false;
  connection.handle_events(request.revents);

  auto accepted = listener.accept_connection();
  ByteBuffer input;
  if (accepted) accepted->stream.read_bytes(input);
  return input == record;
}

TEST(ClientConnection, DeferredAckArrivesWithTheFirstBytes) {
  // The kernel sends the ACK alone after 200 ms, so a stalled process fails an attempt.
  bool has_succeeded = false;
  for (int attempt = 0; attempt < 20 && !has_succeeded; ++attempt) has_succeeded = is_accepted_with_data();
  EXPECT_TRUE(has_succeeded);
}

}  // namespace
}  // namespace pqshake::remote
