#include "os/socket_table.h"

#include <libmnl/libmnl.h>
#include <linux/inet_diag.h>
#include <linux/sock_diag.h>
#include <linux/tcp.h>
#include <netinet/in.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/error.h"
#include "os/netlink.h"
#include "protocol/address_text.h"

namespace pqshake::os {
namespace {

// The kernel's socket states. <netinet/tcp.h> names them, but conflicts with the full `tcp_info` of <linux/tcp.h>.
enum class TcpState : std::uint8_t { fin_wait1 = 4, last_ack = 9, listen = 10, closing = 11 };

/// The attribute `type` of `response`. Bytes that the kernel did not send are zero.
template <class Value>
Value read_attribute(const nlmsghdr& response, std::uint16_t type) {
  Value value{};
  const auto* end = static_cast<const char*>(mnl_nlmsg_get_payload_tail(&response));
  const auto* attribute = static_cast<const nlattr*>(mnl_nlmsg_get_payload_offset(&response, sizeof(inet_diag_msg)));
  for (; mnl_attr_ok(attribute, static_cast<int>(end - reinterpret_cast<const char*>(attribute)));
       attribute = mnl_attr_next(attribute)) {
    if (mnl_attr_get_type(attribute) == type) {
      std::memcpy(&value, mnl_attr_get_payload(attribute),
                  std::min<std::size_t>(sizeof value, mnl_attr_get_payload_len(attribute)));
    }
  }
  return value;
}

inet_diag_req_v2 make_socket_query(const protocol::SocketAddress& local, const protocol::SocketAddress& remote) {
  inet_diag_req_v2 query{.sdiag_family = protocol::get_address_family(local.address.version),
                         .sdiag_protocol = IPPROTO_TCP,
                         .idiag_ext = 1U << (INET_DIAG_INFO - 1) | 1U << (INET_DIAG_SKMEMINFO - 1),
                         .id = {.idiag_sport = htons(local.port),
                                .idiag_dport = htons(remote.port),
                                .idiag_cookie = {INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE}}};
  std::memcpy(query.id.idiag_src, local.address.octets.data(), sizeof query.id.idiag_src);
  std::memcpy(query.id.idiag_dst, remote.address.octets.data(), sizeof query.id.idiag_dst);
  return query;
}

SendQueue parse_send_queue(const nlmsghdr& response) {
  const auto& socket = *static_cast<const inet_diag_msg*>(mnl_nlmsg_get_payload(&response));
  const auto info = read_attribute<tcp_info>(response, INET_DIAG_INFO);
  const auto memory = read_attribute<std::array<std::uint32_t, SK_MEMINFO_VARS>>(response, INET_DIAG_SKMEMINFO);
  if (info.tcpi_notsent_bytes == 0) return {};

  // A queued FIN counts as an unsent byte, and turns Nagle's algorithm off.
  const TcpState state{socket.idiag_state};
  const bool has_fin = state == TcpState::fin_wait1 || state == TcpState::last_ack || state == TcpState::closing;
  const std::uint32_t in_flight_count = info.tcpi_unacked - info.tcpi_sacked - info.tcpi_lost + info.tcpi_retrans;
  const bool has_window_room = in_flight_count < info.tcpi_snd_cwnd && socket.idiag_wqueue <= info.tcpi_snd_wnd;
  return {.sent_bytes = static_cast<std::uint32_t>(info.tcpi_bytes_sent - info.tcpi_bytes_retrans),
          .unsent_bytes = info.tcpi_notsent_bytes - (has_fin ? 1 : 0),
          .is_held_by_nagle = !has_fin && has_window_room && info.tcpi_notsent_bytes < info.tcpi_snd_mss,
          .is_buffer_full = memory[SK_MEMINFO_WMEM_QUEUED] >= memory[SK_MEMINFO_SNDBUF]};
}

ListeningSocket parse_listening_socket(const nlmsghdr& response) {
  const auto& socket = *static_cast<const inet_diag_msg*>(mnl_nlmsg_get_payload(&response));
  const auto* words = socket.id.idiag_src;
  const bool is_ipv4_mapped =
      socket.idiag_family == AF_INET6 && words[0] == 0 && words[1] == 0 && words[2] == htonl(0xffff);
  protocol::Address address{socket.idiag_family == AF_INET || is_ipv4_mapped ? IpVersion::v4 : IpVersion::v6};
  std::memcpy(address.octets.data(), is_ipv4_mapped ? words + 3 : words, address.get_bytes().size());
  return {{address, ntohs(socket.id.idiag_sport)},
          address.version == IpVersion::v6 && read_attribute<std::uint8_t>(response, INET_DIAG_SKV6ONLY) == 0};
}

}  // namespace

bool ListeningSocket::accepts_address(const protocol::Address& destination) const {
  const bool is_wildcard = local.address == protocol::Address{local.address.version};
  return is_wildcard ? dual_stack || local.address.version == destination.version : local.address == destination;
}

SocketTable::SocketTable(const Namespace& network_namespace) : socket_{nullptr, mnl_socket_close} {
  network_namespace.enter_namespace();
  socket_.reset(mnl_socket_open2(NETLINK_SOCK_DIAG, SOCK_CLOEXEC));
  check_syscall(socket_ ? 0 : -1, "open a netlink socket");
}

std::vector<ListeningSocket> SocketTable::list_listeners() {
  std::vector<ListeningSocket> listeners;
  for (const IpVersion version : {IpVersion::v4, IpVersion::v6}) {
    const inet_diag_req_v2 query{.sdiag_family = protocol::get_address_family(version),
                                 .sdiag_protocol = IPPROTO_TCP,
                                 .idiag_states = 1U << std::to_underlying(TcpState::listen)};
    check_syscall(send_query(query, NLM_F_DUMP,
                             [&](const nlmsghdr& response) { listeners.push_back(parse_listening_socket(response)); }),
                  "list the listening sockets, which needs the kernel's tcp_diag module");
  }
  return listeners;
}

CongestionState SocketTable::read_congestion_state(const protocol::SocketAddress& local,
                                                   const protocol::SocketAddress& remote) {
  auto state = CongestionState::open;
  send_query(make_socket_query(local, remote), NLM_F_ACK, [&](const nlmsghdr& response) {
    state = CongestionState{read_attribute<tcp_info>(response, INET_DIAG_INFO).tcpi_ca_state};
  });
  return state;
}

SendQueue SocketTable::read_send_queue(const protocol::SocketAddress& local, const protocol::SocketAddress& remote) {
  SendQueue queue;
  send_query(make_socket_query(local, remote), NLM_F_ACK,
             [&](const nlmsghdr& response) { queue = parse_send_queue(response); });
  return queue;
}

int SocketTable::send_query(const inet_diag_req_v2& query, std::uint16_t flags, ResponseHandler handle_response) {
  alignas(nlmsghdr) std::array<char, 32 * 1024> buffer;
  nlmsghdr* request = mnl_nlmsg_put_header(buffer.data());
  request->nlmsg_type = SOCK_DIAG_BY_FAMILY;
  request->nlmsg_flags = NLM_F_REQUEST | flags;
  std::memcpy(mnl_nlmsg_put_extra_header(request, sizeof query), &query, sizeof query);
  check_syscall(mnl_socket_sendto(socket_.get(), request, request->nlmsg_len), "query a socket");

  const auto call_handler = [](const nlmsghdr* response, void* handler) {
    (*static_cast<ResponseHandler*>(handler))(*response);
    return MNL_CB_OK;
  };
  int result = MNL_CB_OK;
  while (result == MNL_CB_OK) {
    const auto length =
        check_syscall(mnl_socket_recvfrom(socket_.get(), buffer.data(), buffer.size()), "query a socket");
    result = mnl_cb_run(buffer.data(), length, 0, 0, call_handler, &handle_response);
  }
  return result;
}

}  // namespace pqshake::os
