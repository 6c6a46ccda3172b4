#include "backend/exec/environment.h"

#include <algorithm>
#include <format>

#include "backend/exec/error_output.h"
#include "backend/exec/later_records.h"
#include "base/clock.h"
#include "base/error.h"
#include "base/text.h"
#include "model/values.h"
#include "os/kernel.h"
#include "protocol/address_text.h"

namespace pqshake::exec {
namespace {

using namespace std::chrono_literals;
using os::HostPair;
using os::ListeningSocket;

constexpr std::uint16_t https_port = 443;
constexpr Duration inspection_interval = 10ms;
// A server may open a port for itself before the one for its clients.
constexpr Duration extra_port_timeout = 3s;

/// Skips `${port}`, which is a shell variable.
void fill_placeholder(std::string& command, std::string_view placeholder, std::string_view value) {
  for (std::size_t at = 0; (at = command.find(placeholder, at)) != std::string::npos; ++at) {
    if (at == 0 || command[at - 1] != '$') command.replace(at, placeholder.size(), value);
  }
}

std::string format_server_address(IpVersion version) {
  return protocol::format_address(HostPair::get_fixed_address(version, Side::server));
}

/// The ports on which a client can reach the server by every one of the IP versions.
std::set<std::uint16_t> find_reachable_ports(std::span<const ListeningSocket> listeners,
                                             const std::set<IpVersion>& versions) {
  std::set<std::uint16_t> ports;
  for (const ListeningSocket& candidate : listeners) {
    const auto is_reachable_by = [&](IpVersion version) {
      return std::ranges::any_of(listeners, [&](const ListeningSocket& listener) {
        return listener.local.port == candidate.local.port &&
               listener.accepts_address(HostPair::get_fixed_address(version, Side::server));
      });
    };
    if (std::ranges::all_of(versions, is_reachable_by)) ports.insert(candidate.local.port);
  }
  return ports;
}

std::string describe_unreachable_listeners(std::span<const ListeningSocket> listeners,
                                           const std::set<IpVersion>& versions, std::optional<std::uint16_t> port) {
  std::set<std::string> addresses;
  for (const ListeningSocket& listener : listeners) addresses.insert(protocol::format_address(listener.local));
  std::vector<std::string> wildcards;
  wildcards.reserve(versions.size());
  for (const IpVersion version : versions) {
    wildcards.push_back(
        protocol::format_address(protocol::SocketAddress{{version}, port.value_or(listeners.front().local.port)}));
  }
  return std::format("the server listens only on {}. The client is on another host: have the server listen on {}.",
                     join_items(addresses, ", "), join_items(wildcards, " and "));
}

int find_max_mtu(std::span<const Cell> cells) {
  return std::ranges::max_element(cells, {}, [](const Cell& cell) { return cell.tcp.mtu; })->tcp.mtu;
}

}  // namespace

std::string quote_output(Side side, std::string_view output) {
  std::string lines;
  for (const std::string& line : select_error_lines(output)) lines += "\n| " + escape_control_characters(line);
  return lines.empty() ? "" : std::format("\nThe {} said:{}", get_name(side), lines);
}

ExecEnvironment::ExecEnvironment(ExecOptions options, std::span<const Cell> cells)
    : options_{std::move(options)}, port_{options_.port.value_or(https_port)}, relay_{find_max_mtu(cells)} {
  std::set<IpVersion> versions;
  for (const Cell& cell : cells) {
    if (versions.insert(cell.tcp.ip).second) relay_.begin_run(cell, RandomKey{0});  // Gives the hosts their addresses.
  }
  relay_.end_run();
  os::LaunchOptions server = make_launch(options_.server, versions);
  server.endless_input = true;  // openssl s_server exits at the end of its standard input.
  server_.emplace(server, relay_.get_namespace(Side::server));
  wait_for_server(versions);
}

os::LaunchOptions ExecEnvironment::make_launch(const std::string& command, const std::set<IpVersion>& versions) const {
  os::LaunchOptions launch{.command = command,
                           .hosts = std::format("127.0.0.1 localhost {}\n::1 localhost\n", os::get_host_name()),
                           .show_output = options_.show_output};
  for (const IpVersion version : versions)
    launch.hosts += std::format("{} {}\n", format_server_address(version), options_.host);
  const auto define_variable = [&](std::string_view placeholder, const char* variable, const std::string& value) {
    fill_placeholder(launch.command, placeholder, value);
    launch.variables.emplace_back(variable, value);
  };
  define_variable("{host}", "PQSHAKE_HOST", options_.host);
  define_variable("{address}", "PQSHAKE_ADDRESS", format_server_address(*versions.begin()));
  define_variable("{port}", "PQSHAKE_PORT", std::to_string(port_));
  return launch;
}

void ExecEnvironment::wait_for_server(const std::set<IpVersion>& versions) {
  std::vector<ListeningSocket> listeners;
  for (Instant deadline = get_monotonic_time() + options_.startup; get_monotonic_time() < deadline;) {
    relay_.forward_until(get_monotonic_time() + inspection_interval, server_->get_fds());
    if (const auto exit_description = describe_server_exit())
      throw InputError{"before it listened on any port, " + *exit_description};
    listeners = relay_.list_listeners();
    const std::set<std::uint16_t> ports = find_reachable_ports(listeners, versions);
    if (ports.contains(port_)) return;
    if (!ports.empty() && !options_.port) {
      port_ = *ports.begin();
      return;
    }
    const auto has_expected_port = [&](const ListeningSocket& listener) {
      return !options_.port || listener.local.port == port_;
    };
    if (std::ranges::any_of(listeners, has_expected_port))
      deadline = std::min(deadline, get_monotonic_time() + extra_port_timeout);
  }
  throw InputError{
      (listeners.empty()
           ? std::format("the server has not listened on any TCP port within {}. If it needs longer, raise "
                         "--startup.",
                         to_text(options_.startup))
           : describe_unreachable_listeners(listeners, versions, options_.port)) +
      quote_output(Side::server, get_server_output())};
}

// A server that daemonizes exits with status 0 while its child keeps running.
std::optional<std::string> ExecEnvironment::describe_server_exit() {
  server_->poll_events();
  const int status = server_->get_exit_status().value_or(0);
  if (status == 0 && !server_->has_terminated()) return std::nullopt;
  return std::format("the server exited with status {}.{}", status, quote_output(Side::server, get_server_output()));
}

std::string_view ExecEnvironment::get_server_output() const {
  constexpr std::size_t max_bytes = 16 * 1024;
  const std::string_view output = server_->get_output();
  return output.substr(output.size() - std::min(output.size(), max_bytes));
}

std::optional<ClientRunResult> ExecEnvironment::run_client(const Cell& cell, RandomKey key,
                                                           const PollCallback& should_continue) {
  relay_.begin_run(cell, key);
  os::Program client{make_launch(options_.client, {cell.tcp.ip}), relay_.get_namespace(Side::client)};
  const Instant started = get_monotonic_time();
  ClientRunResult result;
  for (Instant last_inspection = started;;) {
    relay_.forward_until(
        get_monotonic_time() + inspection_interval,
        std::array{client.get_fds()[0], client.get_fds()[1], server_->get_fds()[0], server_->get_fds()[1]});
    client.poll_events();
    server_->poll_events();
    const bool has_just_exited = !result.exit_status && client.get_exit_status();
    if (!result.exit_status) result.end_time = get_monotonic_time();
    result.exit_status = client.get_exit_status();
    if (!has_just_exited &&
        get_monotonic_time() < last_inspection + (relay_.has_idle_time() ? 1 : 10) * inspection_interval)
      continue;

    last_inspection = get_monotonic_time();
    const bool is_known = result.handshake && result.handshake->dissection && result.handshake->is_final;
    if (is_known) {
      relay_.stop_polling();
    } else {
      result.handshake = find_timed_handshake(relay_.get_flows(), options_.connection);
    }
    if (has_ended(result, cell, started)) break;
    if (!should_continue()) return std::nullopt;
  }
  result.connection_count = relay_.get_flows().size();
  client.stop_processes();
  result.output = client.get_output();
  relay_.end_run();
  result.handshake_count = count_handshakes(relay_.get_flows());
  if (result.handshake) result.later_exchanges = find_later_exchanges(*result.handshake);
  return result;
}

bool ExecEnvironment::has_ended(const ClientRunResult& result, const Cell& cell, Instant started) const {
  const auto& handshake = result.handshake;
  if (result.exit_status && (*result.exit_status != 0 || !handshake || !handshake->dissection)) return true;
  if (!handshake) return get_monotonic_time() > started + options_.startup;

  const Duration elapsed = get_monotonic_time() - handshake->origin;
  // The last flight may still be in transit after the client has exited.
  if (!(handshake->dissection && handshake->is_final) && elapsed <= cell.timeout) return false;
  const auto decision_time = handshake->failure ? handshake->failure->at : handshake->client_done;
  return result.exit_status || !decision_time || elapsed > *decision_time + options_.linger.value_or(cell.timeout);
}

}  // namespace pqshake::exec
