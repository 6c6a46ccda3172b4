#include "os/worker_network.h"

namespace pqshake::os {
namespace {

constexpr std::uint16_t server_port = 443;

TcpSocket open_socket(const TcpSpec& tcp) {
  TcpSocket socket = TcpSocket::open_socket(tcp.ip);
  socket.set_abortive_close();  // A graceful close would hold the port until FINs that are never delivered.
  return socket;
}

}  // namespace

ListeningHostPair::ListeningHostPair(TransitNamespace& transit, const TcpSpec& tcp)
    : pair{transit, tcp}, listener{open_socket(tcp), {{tcp.ip}, server_port}} {}

ListeningHostPair& WorkerNetwork::get_host_pair(const TcpSpec& tcp) {
  const TcpSpec host_wide = HostPair::get_host_wide_settings(tcp);
  const auto [entry, is_new] = hosts_.try_emplace(host_wide, transit_, host_wide);
  if (is_new) entered_pair_ = nullptr;
  return entry->second;
}

ConnectionEndpoints WorkerNetwork::create_endpoints(const Cell& cell, std::uint16_t client_port) {
  ListeningHostPair& hosts = get_host_pair(cell.tcp);
  if (std::exchange(entered_pair_, &hosts) != &hosts) hosts.pair.get_namespace(Side::client).enter_namespace();
  const bool has_icmp = has_matching_path(cell, [](const PathSpec& path) { return path.icmp; });
  const auto addresses = hosts.pair.allocate_addresses(cell.tcp, has_icmp);
  ConnectionEndpoints endpoints{
      hosts, open_socket(cell.tcp), {addresses[Side::client], client_port}, {addresses[Side::server], server_port}};
  endpoints.client.set_nodelay(cell.tcp.nodelay);
  endpoints.client.bind_address(endpoints.client_address);
  return endpoints;
}

void WorkerNetwork::add_tcp_counters(Counters& sums) {
  for (const auto& [tcp, hosts] : hosts_) hosts.pair.add_tcp_counters(sums);
  entered_pair_ = nullptr;
}

}  // namespace pqshake::os
