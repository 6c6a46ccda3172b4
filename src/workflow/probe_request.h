#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "model/cell.h"
#include "model/host.h"
#include "workflow/remote_server.h"

namespace pqshake::workflow {

inline constexpr std::size_t max_probed_host_count = 1000;
inline constexpr std::size_t max_probed_address_count = 8;

/// The options of `probe`, which apply to every host.
struct ProbeRequest {
  std::optional<std::string> server_name;        // Unset: the host's name. Empty: none.
  std::optional<std::vector<std::string>> alpn;  // Unset: what the usual clients of the port or protocol offer.
  Transport transport = Transport::tcp;
  OptionalStartTls starttls = nullptr;
  std::optional<Host> proxy;
  bool sends_proxy_header = false;
  std::optional<IpVersion> ip;
  Duration timeout = std::chrono::seconds{5};            // Of each connection.
  Duration preamble_timeout = std::chrono::seconds{30};  // See `remote::Route`.
  int repeat_count = 5;
  std::string ca_file;
  HandshakeSpec base_spec;  // Supplies `provider` and `client_cert`, with their files.

  // The budget of each address. No connection starts after it is exhausted.
  [[nodiscard]] int get_max_connection_count() const { return 440 + 12 * repeat_count; }
  [[nodiscard]] Duration get_max_duration() const {
    return std::max<Duration>(std::chrono::seconds{120}, 24 * timeout) * std::max(1, repeat_count / 10);
  }
};

}  // namespace pqshake::workflow
