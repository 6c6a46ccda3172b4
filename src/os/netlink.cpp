#include "os/netlink.h"

#include <libmnl/libmnl.h>
#include <linux/if_link.h>
#include <linux/rtnetlink.h>
#include <linux/veth.h>
#include <net/if.h>

#include <chrono>
#include <utility>

#include "base/error.h"
#include "protocol/address_text.h"

namespace pqshake::os {
namespace {

// With one gateway, which need not exist, all peers share one entry in the host-wide neighbour table.
constexpr protocol::Address gateway_v4{IpVersion::v4, {169, 254, 0, 1}};
constexpr protocol::Address gateway_v6{IpVersion::v6, {0xfe, 0x80, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1}};

void put_device(nlmsghdr* request, DeviceIndex index, unsigned flags) {
  *static_cast<ifinfomsg*>(mnl_nlmsg_put_extra_header(request, sizeof(ifinfomsg))) = {
      .ifi_index = std::to_underlying(index), .ifi_flags = flags, .ifi_change = flags};
}

void put_mtu_and_queue_counts(nlmsghdr* request, int mtu) {
  mnl_attr_put_u32(request, IFLA_MTU, mtu);
  mnl_attr_put_u32(request, IFLA_NUM_TX_QUEUES, 1);
  mnl_attr_put_u32(request, IFLA_NUM_RX_QUEUES, 1);
}

void put_bytes(nlmsghdr* request, std::uint16_t type, ByteView bytes) {
  mnl_attr_put(request, type, bytes.size(), bytes.data());
}

rtmsg& get_route_header(nlmsghdr* request) { return *static_cast<rtmsg*>(mnl_nlmsg_get_payload(request)); }

}  // namespace

Netlink::Netlink() : socket_{mnl_socket_open2(NETLINK_ROUTE, SOCK_CLOEXEC), mnl_socket_close} {
  check_syscall(socket_ ? mnl_socket_bind(socket_.get(), 0, MNL_SOCKET_AUTOPID) : -1, "open a netlink socket");
}

void Netlink::add_veth(DeviceIndex index, const Namespace& host, int mtu) {
  nlmsghdr* request = begin_request(RTM_NEWLINK, NLM_F_CREATE | NLM_F_EXCL);
  put_device(request, index, IFF_NOARP);
  put_mtu_and_queue_counts(request, mtu);
  nlattr* info = mnl_attr_nest_start(request, IFLA_LINKINFO);
  mnl_attr_put_strz(request, IFLA_INFO_KIND, "veth");
  nlattr* data = mnl_attr_nest_start(request, IFLA_INFO_DATA);
  nlattr* peer = mnl_attr_nest_start(request, VETH_INFO_PEER);
  put_device(request, host_device, IFF_NOARP);
  put_mtu_and_queue_counts(request, mtu);
  mnl_attr_put_strz(request, IFLA_IFNAME, std::string{host_device_name}.c_str());
  put_bytes(request, IFLA_ADDRESS, host_hardware_address);
  mnl_attr_put_u32(request, IFLA_NET_NS_FD, host.get_fd());
  for (nlattr* nest : {peer, data, info}) mnl_attr_nest_end(request, nest);
  send_request(request, "create a veth pair");
  set_device_up(index);
}

void Netlink::set_device_up(DeviceIndex device) {
  nlmsghdr* request = begin_request(RTM_NEWLINK, 0);
  put_device(request, device, IFF_UP);
  send_request(request, "set a device up");
}

void Netlink::add_address(const Prefix& address) {
  nlmsghdr* request = begin_request(RTM_NEWADDR, NLM_F_CREATE | NLM_F_REPLACE);
  *static_cast<ifaddrmsg*>(mnl_nlmsg_put_extra_header(request, sizeof(ifaddrmsg))) = {
      .ifa_family = protocol::get_address_family(address.address.version),
      .ifa_prefixlen = address.bit_count,
      .ifa_flags = IFA_F_NODAD,
      .ifa_index = std::to_underlying(host_device)};
  put_bytes(request, IFA_LOCAL, address.address.get_bytes());
  send_request(request, "add an address");
}

void Netlink::add_local_route(const Prefix& prefix) {
  nlmsghdr* request = begin_route(prefix, DeviceIndex::loopback);
  get_route_header(request).rtm_table = RT_TABLE_LOCAL;
  get_route_header(request).rtm_scope = RT_SCOPE_HOST;
  get_route_header(request).rtm_type = RTN_LOCAL;
  send_request(request, "add a local route");
}

void Netlink::set_route(const Prefix& prefix, const TcpSpec& tcp) {
  nlmsghdr* request = begin_route(prefix, host_device);
  get_route_header(request).rtm_flags = RTNH_F_ONLINK;
  put_bytes(request, RTA_GATEWAY, (tcp.ip == IpVersion::v4 ? gateway_v4 : gateway_v6).get_bytes());
  nlattr* metrics = mnl_attr_nest_start(request, RTA_METRICS);
  mnl_attr_put_u32(request, RTAX_MTU, tcp.mtu);
  mnl_attr_put_u32(request, RTAX_INITCWND, tcp.initcwnd);
  // In milliseconds. tcp_rto_min() in Linux's include/net/tcp.h reads the metric only if it is locked.
  mnl_attr_put_u32(request, RTAX_RTO_MIN, std::chrono::ceil<std::chrono::milliseconds>(tcp.rto_min).count());
  mnl_attr_put_u32(request, RTAX_LOCK, 1U << RTAX_RTO_MIN);
  // A route may name any loaded algorithm, where the sysctl and the socket option take only the host's allowed ones.
  mnl_attr_put_strz(request, RTAX_CC_ALGO, tcp.cc.c_str());
  mnl_attr_nest_end(request, metrics);
  send_request(request, "add a route");
}

void Netlink::remove_route(const Prefix& prefix) {
  nlmsghdr* request = begin_route(prefix, host_device);
  request->nlmsg_type = RTM_DELROUTE;
  request->nlmsg_flags = NLM_F_REQUEST | NLM_F_ACK;
  send_request(request, "remove a route");
}

nlmsghdr* Netlink::begin_request(std::uint16_t type, std::uint16_t flags) {
  buffer_.fill(0);
  nlmsghdr* request = mnl_nlmsg_put_header(buffer_.data());
  request->nlmsg_type = type;
  request->nlmsg_flags = NLM_F_REQUEST | NLM_F_ACK | flags;
  return request;
}

nlmsghdr* Netlink::begin_route(const Prefix& prefix, DeviceIndex device) {
  nlmsghdr* request = begin_request(RTM_NEWROUTE, NLM_F_CREATE | NLM_F_REPLACE);
  mnl_nlmsg_put_extra_header(request, sizeof(rtmsg));
  get_route_header(request) = {
      .rtm_family = protocol::get_address_family(prefix.address.version),
      .rtm_dst_len = prefix.bit_count,
      .rtm_table = RT_TABLE_MAIN,
      .rtm_protocol = RTPROT_STATIC,
      .rtm_scope = RT_SCOPE_UNIVERSE,
      .rtm_type = RTN_UNICAST,
  };
  put_bytes(request, RTA_DST, prefix.address.get_bytes());
  mnl_attr_put_u32(request, RTA_OIF, std::to_underlying(device));
  return request;
}

void Netlink::send_request(nlmsghdr* request, std::string_view attempt) {
  check_syscall(mnl_socket_sendto(socket_.get(), request, request->nlmsg_len), attempt);
  const auto length = check_syscall(mnl_socket_recvfrom(socket_.get(), buffer_.data(), buffer_.size()), attempt);
  check_syscall(mnl_cb_run(buffer_.data(), length, 0, 0, nullptr, nullptr), attempt);
}

}  // namespace pqshake::os
