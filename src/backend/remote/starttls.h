#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "protocol/packet.h"
#include "tls/session.h"

namespace pqshake::remote {

/// A protocol that begins in plain text and then turns to TLS.
struct StartTls {
  struct Reply {
    bool is_positive = false;
    std::string text;  // Quoted if the reply is negative. Not yet safe to print.
  };
  /// Removes one reply from the front of `input`. Returns nothing while the reply is incomplete.
  using ReplyParser = std::optional<Reply> (*)(std::string& input);

  struct Exchange {
    std::string_view request;  // Empty for the server's greeting.
    ReplyParser parse_reply;   // Null if the server does not reply.
  };

  std::string_view name;
  std::uint16_t port;
  std::span<const Exchange> exchanges;
  std::string_view alpn;  // What the protocol's usual clients offer. Empty: nothing.
};

/// Throws `InputError`.
[[nodiscard]] const StartTls& parse_starttls(std::string_view name);

/// Whether a server's negative reply says that it has too many connections. No status code means only that.
[[nodiscard]] bool is_limit_announcement(std::string_view reply);

/// The line of the PROXY protocol, version 1.
[[nodiscard]] std::string format_proxy_header(const protocol::SocketAddress& source,
                                              const protocol::SocketAddress& destination);

/// The client's side of what comes before the ClientHello: HTTP CONNECT, the PROXY header and STARTTLS, in that order.
class Preamble {
 public:
  /// A null or empty argument omits that part.
  Preamble(const StartTls* protocol, std::string_view tunnel_target, std::string proxy_header);
  explicit Preamble(const StartTls& protocol) : Preamble{&protocol, {}, {}} {}

  /// The first call has no input. After `done` the ClientHello may go out.
  tls::Progress process_input(ByteView input, tls::Observer& observer);
  /// Safe to print.
  [[nodiscard]] const std::string& get_failure() const { return failure_; }
  [[nodiscard]] bool is_limit_announced() const { return is_limit_announced_; }
  [[nodiscard]] bool is_tunnel_pending() const { return has_tunnel_ && step_index_ == 0; }

 private:
  struct Step {
    std::string request;
    StartTls::ReplyParser parse_reply = nullptr;
    std::string failure_prefix;
  };

  std::vector<Step> steps_;
  std::size_t step_index_ = 0;
  bool has_tunnel_;
  bool is_request_sent_ = false;
  bool is_limit_announced_ = false;
  std::string unread_;
  std::string failure_;
};

}  // namespace pqshake::remote
