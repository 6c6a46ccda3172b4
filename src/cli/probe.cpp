#include "workflow/probe.h"

#include <unistd.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <print>

#include "base/text.h"
#include "cli/command.h"
#include "cli/remote.h"
#include "model/values.h"
#include "plan/axes.h"
#include "report/probe.h"
#include "report/render.h"

namespace pqshake::cli {
namespace {

std::vector<std::string> parse_alpn_option(std::string text) {
  if (normalize_name(text) == "none") return {};
  std::ranges::replace(text, ':', ',');  // The setting `alpn` separates its names by colons.
  std::vector<std::string> protocols;
  for (const std::string_view name : split_text(text, ',')) {
    if (name.empty() || name.size() > 255 || name != escape_control_characters(name)) {
      throw InputError{"--alpn: expected 'none', or names of 1 to 255 printable bytes, such as h2,http/1.1"};
    }
    protocols.emplace_back(name);
  }
  constexpr std::size_t max_list_bytes = 1000;
  if (text.size() > max_list_bytes) throw InputError{std::format("--alpn: the list exceeds {} bytes", max_list_bytes)};
  return protocols;
}

Host parse_proxy_option(std::string_view text) {
  constexpr std::string_view scheme = "http://";
  text = trim_whitespace(text);
  if (text.contains('@')) throw InputError{"--proxy: authentication is not supported; give HOST:PORT"};
  if (to_lower_case(text).starts_with(scheme)) text.remove_prefix(scheme.size());
  if (text.contains("://")) throw InputError{"--proxy: only plain HTTP proxies are supported; give http://HOST:PORT"};
  const Host proxy = plan::add_error_context("--proxy", [&] { return parse_host(text, 0); });
  if (proxy.port == 0) throw InputError{"--proxy: the port is missing; give HOST:PORT"};
  return proxy;
}

void check_quic_probe_options(const Arguments& arguments, const workflow::ProbeRequest& request) {
  for (const char* flag : {"starttls", "proxy", "proxy-protocol"}) {
    if (arguments.has_option(flag))
      throw InputError{std::format("--{} works only over TCP; remove it or --transport quic", flag)};
  }
  if (request.alpn && request.alpn->empty())
    throw InputError{"--alpn none: QUIC requires an application protocol; give one, such as h3"};
}

workflow::ProbeRequest parse_probe_request(const Arguments& arguments) {
  const Cell given = parse_cell_options(arguments, {"provider", "sni", "timeout", "ip", "client_cert", "transport"});
  workflow::ProbeRequest request{.transport = given.transport,
                                 .starttls = workflow::find_starttls(arguments.get_value("starttls")),
                                 .sends_proxy_header = arguments.has_option("proxy-protocol"),
                                 .ca_file = parse_ca_option(arguments),
                                 .base_spec = given.handshake};
  if (arguments.has_option("sni")) request.server_name = given.handshake.sni;
  if (arguments.has_option("ip")) request.ip = given.tcp.ip;
  if (arguments.has_option("timeout")) {
    request.timeout = given.timeout;
    request.preamble_timeout = {};
  }
  if (const auto text = arguments.get_value("alpn")) request.alpn = parse_alpn_option(*text);
  if (const auto text = arguments.get_value("proxy")) request.proxy = parse_proxy_option(*text);
  if (const auto text = arguments.get_value("repeat")) {
    request.repeat_count =
        static_cast<int>(plan::add_error_context("--repeat", [&] { return parse_integer(*text, 3, 50); }));
  }
  if (request.transport == Transport::quic) check_quic_probe_options(arguments, request);
  return request;
}

std::vector<HostEntry> collect_hosts(const Arguments& arguments, std::uint16_t default_port) {
  std::vector<HostEntry> entries;
  if (arguments.has_option("host")) {
    for (const std::string& text : arguments.options.at("host"))
      entries.push_back(parse_host_entry(text, default_port));
  }
  if (const auto path = arguments.get_value("hosts-file")) {
    entries.append_range(plan::add_error_context("--hosts-file " + escape_control_characters(*path),
                                                 [&] { return workflow::read_hosts_file(*path, default_port); }));
  }
  if (entries.empty()) throw InputError{"host is required, or --hosts-file.\nSee 'pqshake probe --help'."};
  if (entries.size() > workflow::max_probed_host_count) {
    throw InputError{std::format("{} hosts exceed the limit of {}; split the list", entries.size(),
                                 workflow::max_probed_host_count)};
  }
  return entries;
}

std::vector<analysis::Requirement> parse_requirements(const Arguments& arguments) {
  if (!arguments.has_option("require")) return {analysis::Requirement::post_quantum};
  std::vector<analysis::Requirement> requirements;
  for (const std::string& list : arguments.options.at("require")) {
    for (const std::string_view name : split_text(list, ',')) {
      const std::size_t index = parse_choice("requirement", name, analysis::requirement_names);
      requirements.push_back(static_cast<analysis::Requirement>(index));
    }
  }
  return requirements;
}

void show_probe_stage(std::string_view stage) {
  if (::isatty(STDERR_FILENO)) std::print(stderr, "\r\x1b[K{}{}", stage.empty() ? "" : "Trying: ", stage);
}

ExitStatus run_probe(const Arguments& arguments) {
  const workflow::ProbeRequest request = parse_probe_request(arguments);
  const auto entries = collect_hosts(arguments, workflow::get_default_port(request.starttls));
  const auto requirements = parse_requirements(arguments);
  const bool is_fleet = entries.size() > 1 || arguments.has_option("hosts-file");
  const auto hosts = is_fleet ? workflow::probe_hosts(request, entries, show_probe_stage)
                              : std::vector{workflow::probe_host(request, entries.front(), show_probe_stage)};
  show_probe_stage("");

  const bool has_requirements = arguments.has_option("require");
  if (arguments.json) {
    const auto listed = has_requirements ? report::OptionalRequirements{requirements} : std::nullopt;
    report::print_json(is_fleet ? report::build_fleet_json(hosts, listed)
                                : report::build_probe_json(hosts.front(), listed));
  } else {
    report::print_document(is_fleet ? report::build_fleet_document(hosts)
                                    : report::build_probe_document(hosts.front()));
  }
  std::fflush(stdout);

  ExitStatus status = ExitStatus::done;
  for (const analysis::HostReport& host : hosts) {
    const auto unmet = host.find_unmet_requirements(requirements);
    if (unmet.empty()) continue;
    status = ExitStatus::failed;
    if (has_requirements) std::println(stderr, "{} does not meet --require {}", host.label, join_items(unmet, ","));
  }
  return status;
}

const CommandRegistration probe_command{{
    .name = "probe",
    .section = Command::Section::real_networks,
    .summary = "Whether clients get a post-quantum handshake from a server, and why not",
    .examples = "pqshake probe localhost:4433\n"
                "pqshake probe https://www.example.org/\n"
                "pqshake probe mail.example.org:587 --starttls smtp\n"
                "pqshake probe www.example.org --transport quic\n"
                "pqshake probe --hosts-file hosts.txt --require pq,verified",
    .options = {{"host", "HOST[:PORT]",
                 "a name, an address or an https:// link, or several. A healthy address gets 75 to 110 connections; by "
                 "default none gets more than 500, or a new one after 120 s",
                 false, true},
                {"--hosts-file", "FILE", "more hosts, one on each line; 1,000 at most"},
                {"--require", "LIST",
                 "exit 0 only if every host is healthy (pq), has a trusted chain (verified), or both (default: pq)",
                 false, true},
                {"--transport", "tcp|quic", "what carries the handshakes (default: tcp)"},
                {"--sni", "NAME", "server name in the ClientHello, or none (default: the host's)"},
                {"--alpn", "LIST",
                 "application protocols to offer, or none (default: h2,http/1.1, h3 over QUIC, or as the port's or "
                 "the STARTTLS protocol's clients do)"},
                {"--client-cert", "CERT", "the client's certificate: chain.pem+key.pem, or a generated kind"},
                {"--ip", "4|6", "IP version (default: both)"},
                {"--timeout", "TIME", "deadline of each connection (default: 5s, after up to 30s for STARTTLS)"},
                {"--repeat", "N",
                 "minimum number of attempts with each of the six shapes of hello, from 3 to 50 (default: 5)"},
                starttls_option,
                {"--proxy", "HOST:PORT", "connect through this HTTP proxy, with CONNECT"},
                {"--proxy-protocol", "", "begin each connection with a PROXY protocol header, version 1"},
                ca_option,
                {"--provider", "FILE", "another OpenSSL provider, whose groups take the place of ours"}},
    .run = run_probe,
}};

}  // namespace
}  // namespace pqshake::cli
