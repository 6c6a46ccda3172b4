#include "os/hosts.h"

#include <utility>

namespace pqshake::os {
namespace {

// An address ends in 24 bits: the side, whether the subnet is for unique pairs, the subnet, and the host.
constexpr unsigned subnet_bits = 14;
constexpr unsigned host_bits = 8;
constexpr std::uint8_t hosts_per_subnet = 254;
constexpr int first_transit_device = std::to_underlying(host_device) + 1;

protocol::Address make_address(IpVersion version, Side side, std::uint16_t subnet, std::uint8_t host) {
  protocol::Address address{version, {version == IpVersion::v4 ? std::uint8_t{10} : std::uint8_t{0xfd}}};
  const ByteSpan suffix = ByteSpan{address.octets}.first(address.get_bytes().size()).last(3);
  suffix[0] = (side == Side::server ? 0x80U : 0U) | subnet >> 8U;
  suffix[1] = subnet & 0xffU;
  suffix[2] = host;
  return address;
}

Prefix make_prefix(const protocol::Address& address, unsigned host_bit_count) {
  return {address, static_cast<std::uint8_t>(address.get_bytes().size() * 8 - host_bit_count)};
}

}  // namespace

TransitNamespace::TransitNamespace(int max_mtu) : mtu_{std::max(max_mtu, 1500)} { configure_transit_namespace(); }

DeviceIndex TransitNamespace::connect_host(const Namespace& host) {
  const DeviceIndex device{first_transit_device + device_count_++};
  netlink_.add_veth(device, host, mtu_);
  return device;
}

// Each pair of hosts connects its client first.
Side TransitNamespace::get_side(DeviceIndex device) {
  return (std::to_underlying(device) - first_transit_device) % 2 == 0 ? Side::client : Side::server;
}

HostPair::Endpoint::Endpoint(TransitNamespace& transit, Side side, const TcpSpec& tcp) {
  configure_host(tcp);
  transit_device = transit.connect_host(network_namespace);
  disable_offloads();
  netlink.set_device_up(DeviceIndex::loopback);
  // The transit end is up already, so the device has a carrier at once and its first packet is not dropped.
  netlink.set_device_up(host_device);
  netlink.add_local_route(make_prefix(make_address(tcp.ip, side, 0, 0), 1 + subnet_bits + host_bits));
}

HostPair::HostPair(TransitNamespace& transit, const TcpSpec& tcp)
    : hosts_{{Endpoint{transit, Side::client, tcp}, Endpoint{transit, Side::server, tcp}}} {}

TcpSpec HostPair::get_host_wide_settings(const TcpSpec& tcp) {
  return {.ip = tcp.ip, .timestamps = tcp.timestamps, .syn_backoff = tcp.syn_backoff};
}

PerSide<protocol::Address> HostPair::allocate_addresses(const TcpSpec& tcp, bool is_unique) {
  const auto [entry, is_new] = subnets_.try_emplace({tcp, is_unique});
  Subnet& subnet = entry->second;
  if (is_new || (is_unique && subnet.host_count == hosts_per_subnet)) subnet = add_subnet(tcp, is_unique);
  subnet.host_count = subnet.host_count % hosts_per_subnet + 1;
  return {{make_address(tcp.ip, Side::client, subnet.number, subnet.host_count),
           make_address(tcp.ip, Side::server, subnet.number, subnet.host_count)}};
}

// When the numbers run out, the oldest subnet is reused. Its cached path MTUs expire after 10 minutes, long
// before 4 million pairs have been allocated.
HostPair::Subnet HostPair::add_subnet(const TcpSpec& tcp, bool is_unique) {
  const std::uint32_t subnet_index = subnet_counts_[is_unique ? 1 : 0]++;
  const std::uint16_t number = (is_unique ? 1U << subnet_bits : 0U) | (subnet_index % (1U << subnet_bits));
  if (subnet_index >> subnet_bits != 0) {
    std::erase_if(subnets_, [&](const auto& entry) {
      return entry.second.number == number && entry.first != std::pair{tcp, is_unique};
    });
  }
  hosts_[Side::client].netlink.set_route(make_prefix(make_address(tcp.ip, Side::server, number, 0), host_bits), tcp);
  hosts_[Side::server].netlink.set_route(make_prefix(make_address(tcp.ip, Side::client, number, 0), host_bits), tcp);
  return {number};
}

// RFC 5737 and RFC 3849 reserve these for documentation, so no program has a special use for them.
protocol::Address HostPair::get_fixed_address(IpVersion version, Side side) {
  protocol::Address address = version == IpVersion::v4 ? protocol::Address{version, {192, 0, 2}}
                                                       : protocol::Address{version, {0x20, 1, 0xd, 0xb8}};
  address.octets.at(address.get_bytes().size() - 1) = side == Side::server ? 1 : 2;
  return address;
}

void HostPair::connect_fixed_addresses(const TcpSpec& tcp) {
  for (const auto& [side, peer] : {std::pair{Side::client, Side::server}, std::pair{Side::server, Side::client}}) {
    Endpoint& host = hosts_[side];
    host.network_namespace.enter_namespace();
    configure_host(tcp);
    if (connected_version_) host.netlink.remove_route(make_prefix(get_fixed_address(*connected_version_, peer), 0));
    if (connected_version_ != tcp.ip) host.netlink.add_address(make_prefix(get_fixed_address(tcp.ip, side), 0));
    host.netlink.set_route(make_prefix(get_fixed_address(tcp.ip, peer), 0), tcp);
  }
  connected_version_ = tcp.ip;
}

void HostPair::add_tcp_counters(Counters& sums) const {
  for (const Endpoint& host : hosts_.values) {
    host.network_namespace.enter_namespace();
    os::add_tcp_counters(sums);
  }
}

}  // namespace pqshake::os
