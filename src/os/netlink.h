#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "model/cell.h"
#include "os/namespaces.h"
#include "protocol/packet.h"

struct mnl_socket;
struct nlmsghdr;

namespace pqshake::os {

enum class DeviceIndex : int { loopback = 1 };

/// Every host's device has this hardware address, and with ARP off also sends to it. The transit end therefore
/// sees frames for another address, which its own IP stack ignores.
constexpr std::array<std::uint8_t, 6> host_hardware_address{0x02, 0, 0, 0, 0, 0x01};
constexpr std::string_view host_device_name = "eth0";
/// Far above the indices of the fallback devices (`sit0`, `tunl0`, ...) that each loaded tunnel module puts into every
/// new namespace, from 2 on.
constexpr DeviceIndex host_device{1000};

struct Prefix {
  protocol::Address address;
  std::uint8_t bit_count;
};

/// Devices and routes of the namespace that the thread was in at construction.
class Netlink {
 public:
  Netlink();

  /// A veth pair: `index` here, already up, and `host_device` in `host`.
  void add_veth(DeviceIndex index, const Namespace& host, int mtu);
  void set_device_up(DeviceIndex device);
  /// Gives `host_device` an address that programs can see, and that they send from unless they choose another.
  void add_address(const Prefix& address);
  /// Makes every address of the prefix local to this host.
  void add_local_route(const Prefix& prefix);
  /// Reaches the prefix through `host_device`, with the MTU, initial window, minimum RTO and congestion control of
  /// `tcp`.
  void set_route(const Prefix& prefix, const TcpSpec& tcp);
  /// Also discards the path MTUs cached for the route.
  void remove_route(const Prefix& prefix);

 private:
  nlmsghdr* begin_request(std::uint16_t type, std::uint16_t flags);
  nlmsghdr* begin_route(const Prefix& prefix, DeviceIndex device);
  void send_request(nlmsghdr* request, std::string_view attempt);

  std::unique_ptr<mnl_socket, int (*)(mnl_socket*)> socket_;
  alignas(std::uint32_t) std::array<char, 4096> buffer_{};
};

}  // namespace pqshake::os
