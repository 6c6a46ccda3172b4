#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "model/cell.h"
#include "os/namespaces.h"
#include "os/netlink.h"
#include "os/tcp_settings.h"

namespace pqshake::os {

/// The namespace that holds the other end of every host's veth pair. It forwards nothing: a `PacketSocket` does.
class TransitNamespace {
 public:
  /// Moves the calling thread into the new namespace.
  explicit TransitNamespace(int max_mtu);

  /// Creates a veth pair to `host`, and returns the end in this namespace.
  DeviceIndex connect_host(const Namespace& host);
  [[nodiscard]] static Side get_side(DeviceIndex device);

 private:
  Namespace namespace_;
  Netlink netlink_;
  int mtu_;
  int device_count_ = 0;
};

/// A client host and a server host. They serve every `TcpSpec` that has the same `get_host_wide_settings`.
class HostPair {
 public:
  /// Leaves the calling thread in the server's namespace.
  HostPair(TransitNamespace& transit, const TcpSpec& tcp);

  [[nodiscard]] static TcpSpec get_host_wide_settings(const TcpSpec& tcp);

  /// A pair of addresses between which TCP behaves as `tcp` says. The kernel caches path MTUs by address, so a
  /// connection that may learn one sets `is_unique`, and gets a pair that no other connection uses.
  [[nodiscard]] PerSide<protocol::Address> allocate_addresses(const TcpSpec& tcp, bool is_unique);

  /// For external programs, which need constant addresses.
  [[nodiscard]] static protocol::Address get_fixed_address(IpVersion version, Side side);
  /// From now on TCP behaves as all of `tcp` says between the fixed addresses of its IP version, with no cached
  /// path MTU. The other version has no route. Changes the calling thread's namespace.
  void connect_fixed_addresses(const TcpSpec& tcp);

  [[nodiscard]] const Namespace& get_namespace(Side side) const { return hosts_[side].network_namespace; }
  [[nodiscard]] DeviceIndex get_transit_device(Side side) const { return hosts_[side].transit_device; }
  /// Changes the calling thread's namespace.
  void add_tcp_counters(Counters& sums) const;

 private:
  struct Endpoint {
    Endpoint(TransitNamespace& transit, Side side, const TcpSpec& tcp);

    Namespace network_namespace;
    Netlink netlink;
    DeviceIndex transit_device;
  };

  /// Addresses that share a route.
  struct Subnet {
    std::uint16_t number = 0;
    std::uint8_t host_count = 0;
  };

  Subnet add_subnet(const TcpSpec& tcp, bool is_unique);

  PerSide<Endpoint> hosts_;
  std::map<std::pair<TcpSpec, bool>, Subnet> subnets_;
  std::array<std::uint32_t, 2> subnet_counts_{};
  std::optional<IpVersion> connected_version_;
};

}  // namespace pqshake::os
