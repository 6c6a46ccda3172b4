#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace pqshake {

inline constexpr std::uint16_t https_port = 443;

/// A name or an address, and a port.
struct Host {
  std::string name;  // In lower case, without brackets or a final dot.
  std::uint16_t port = 0;

  /// The value for the server_name extension. Empty for an IP address.
  [[nodiscard]] std::string get_server_name() const;
  bool operator==(const Host&) const = default;
};

[[nodiscard]] bool is_ip_address(const std::string& host);

/// Takes `host`, `host:443`, `[::1]:443`, `::1` and `https://host/path`. Throws `InputError`.
[[nodiscard]] Host parse_host(std::string_view text, std::uint16_t default_port);

[[nodiscard]] std::string to_text(const Host& host);

}  // namespace pqshake
