#include "backend/remote/resolver.h"

#include <arpa/inet.h>
#include <netdb.h>

#include <algorithm>
#include <cstring>
#include <format>
#include <future>
#include <thread>

#include "base/error.h"
#include "model/values.h"
#include "os/socket_address.h"
#include "protocol/address_text.h"

namespace pqshake::remote {
namespace {

std::vector<protocol::SocketAddress> call_getaddrinfo(const Host& host, std::optional<IpVersion> ip_version) {
  const int family = ip_version ? protocol::get_address_family(*ip_version) : AF_UNSPEC;
  const addrinfo hints{.ai_family = family, .ai_socktype = SOCK_STREAM};
  addrinfo* list = nullptr;
  if (const int error = ::getaddrinfo(host.name.c_str(), std::to_string(host.port).c_str(), &hints, &list)) {
    throw InputError{std::format("cannot resolve '{}': {}. Check its spelling, or give an address", host.name,
                                 ::gai_strerror(error))};
  }
  const std::unique_ptr<addrinfo, decltype(&::freeaddrinfo)> owner{list, ::freeaddrinfo};
  std::vector<protocol::SocketAddress> addresses;
  for (const addrinfo* entry = list; entry; entry = entry->ai_next) {
    os::SystemAddress system;
    std::memcpy(&system.storage, entry->ai_addr, entry->ai_addrlen);
    const protocol::SocketAddress address = os::from_system_address(system);
    if (!std::ranges::contains(addresses, to_numeric_host(address), to_numeric_host)) addresses.push_back(address);
  }
  return addresses;
}

}  // namespace

Host to_numeric_host(const protocol::SocketAddress& address) {
  return {.name = protocol::format_address(address.address), .port = address.port};
}

bool is_loopback(const protocol::Address& address) {
  if (address.version == IpVersion::v4) return address.octets.front() == IN_LOOPBACKNET;
  return std::ranges::equal(address.octets, in6addr_loopback.s6_addr);
}

std::vector<protocol::SocketAddress> resolve_host(const Host& host, std::optional<IpVersion> ip_version,
                                                  Duration timeout) {
  // The resolver takes no deadline, so a slow one is abandoned on its own thread.
  std::packaged_task<std::vector<protocol::SocketAddress>()> task{[=] { return call_getaddrinfo(host, ip_version); }};
  auto result = task.get_future();
  std::thread{std::move(task)}.detach();
  if (result.wait_for(timeout) == std::future_status::timeout) {
    throw Error{std::format("cannot resolve '{}': no answer from DNS within {}", host.name, to_text(timeout))};
  }
  return result.get();
}

}  // namespace pqshake::remote
