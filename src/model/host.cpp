#include "model/host.h"

#include <arpa/inet.h>

#include <algorithm>
#include <charconv>
#include <format>
#include <optional>

#include "base/error.h"
#include "base/text.h"
#include "model/values.h"

namespace pqshake {
namespace {

constexpr std::size_t max_host_name_bytes = 253;

bool is_host_name(std::string_view name) {
  // The resolver would take a lone number, such as a port, for an address.
  return name.find_first_not_of("0123456789") != std::string_view::npos && name.size() <= max_host_name_bytes &&
         name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789.-_") == std::string_view::npos;
}

// The name, and the port if there is one.
std::pair<std::string_view, std::optional<std::string_view>> split_port(std::string_view text) {
  if (text.starts_with('[') && text.ends_with(']')) return {text.substr(1, text.size() - 2), std::nullopt};
  if (const auto end = text.find("]:"); text.starts_with('[') && end != std::string_view::npos) {
    return {text.substr(1, end - 1), text.substr(end + 2)};
  }
  if (std::ranges::count(text, ':') != 1) return {text, std::nullopt};
  return {text.substr(0, text.find(':')), text.substr(text.find(':') + 1)};
}

}  // namespace

bool is_ip_address(const std::string& host) {
  in6_addr address{};
  return ::inet_pton(AF_INET, host.c_str(), &address) == 1 || ::inet_pton(AF_INET6, host.c_str(), &address) == 1;
}

std::string Host::get_server_name() const { return is_ip_address(name) ? "" : name; }

Host parse_host(std::string_view text, std::uint16_t default_port) {
  const auto make_error = [&](std::string_view problem) {
    return InputError{std::format("{}: {}", quote_text(text), problem)};
  };
  const std::string lower = to_lower_case(trim_whitespace(text));
  std::string_view rest = lower;
  if (constexpr std::string_view scheme = "https://"; rest.starts_with(scheme)) {
    rest.remove_prefix(scheme.size());
  } else if (rest.contains("://")) {
    throw make_error("only https:// addresses are understood; give HOST:PORT for any other service");
  }
  auto [name, port] = split_port(rest.substr(0, rest.find_first_of("/?#")));
  if (name.ends_with('.')) name.remove_suffix(1);

  Host host{.name = std::string{name}, .port = default_port};
  if (!is_host_name(name) && !is_ip_address(host.name)) {
    throw make_error("expected HOST, HOST:PORT or [IPV6]:PORT, with an international name in its xn-- form");
  }
  if (port) {
    const auto [end, error] = std::from_chars(port->begin(), port->end(), host.port);
    if (error != std::errc{} || end != port->end()) throw make_error("the port must be a number up to 65535");
  }
  return host;
}

std::string to_text(const Host& host) {
  return host.name.contains(':') ? std::format("[{}]:{}", host.name, host.port)
                                 : std::format("{}:{}", host.name, host.port);
}

}  // namespace pqshake
