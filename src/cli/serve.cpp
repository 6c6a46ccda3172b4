#include "workflow/serve.h"

#include <format>
#include <nlohmann/json.hpp>
#include <print>

#include "base/error.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/destination.h"
#include "cli/remote.h"
#include "model/handshake_values.h"
#include "plan/axes.h"
#include "report/json.h"
#include "report/numbers.h"

namespace pqshake::cli {
namespace {

constexpr std::uint16_t default_port = 4433;
constexpr std::string_view default_certificate_kinds = "ecdsa-p256,ecdsa-p384,rsa2048,ed25519,mldsa44,mldsa65,mldsa87";

Host parse_listen_address(const Arguments& arguments) {
  std::string text{trim_whitespace(arguments.get_value("listen").value_or("127.0.0.1"))};
  if (text.find_first_not_of("0123456789") == std::string::npos) text = ":" + text;
  if (text.rfind(':') == 0) text = "127.0.0.1" + text;
  return parse_host(text, default_port);
}

remote::ServeRequest parse_serve_request(const Arguments& arguments) {
  remote::ServeRequest request{
      .listen = parse_listen_address(arguments),
      .handshake = parse_cell_options(arguments, {"provider", "server_groups", "chain"}).handshake};
  const std::string certs = arguments.get_value("cert").value_or(std::string{default_certificate_kinds});
  if (normalize_name(certs) == "all") {
    for (const CertificateKind& kind : get_all_certificate_kinds()) request.certs.emplace_back(kind.name);
  } else {
    for (const std::string_view cert : split_text(certs, ',')) {
      request.certs.push_back(plan::add_error_context("--cert", [&] { return parse_certificate(cert); }));
    }
  }
  const std::string name = parse_cell_options(arguments, {"sni"}).handshake.sni;
  if (arguments.has_option("sni") && !name.empty()) request.names.push_back(name);
  return request;
}

void print_server_info(const workflow::ServerInfo& info, const std::vector<std::string>& certs, bool is_json) {
  const auto& [address, groups, roots_path] = info;
  if (is_json) {
    return report::print_json({{"address", address.name},
                               {"port", address.port},
                               {"ca", roots_path.empty() ? Json() : Json(roots_path)},
                               {"certs", certs},
                               {"groups", groups}});
  }
  const bool is_wildcard = address.name == "0.0.0.0" || address.name == "::";
  const std::string target =
      is_wildcard ? std::format("THIS-HOST:{} --sni pqshake.test", address.port) : to_text(address);
  std::print("Listening on {}, with {}. Certificates: {}.\n", to_text(address),
             report::format_count(std::ssize(groups), "group"), escape_control_characters(join_items(certs, ", ")));
  std::print("To measure: pqshake run --target {}{}\n", target,
             roots_path.empty() ? "" : " --ca " + escape_control_characters(roots_path));
}

ExitStatus execute_serve(const Arguments& arguments) {
  const remote::ServeRequest request = parse_serve_request(arguments);
  const auto [connection_count, handshake_count] =
      workflow::run_server(request, parse_output_request(arguments), [&](const workflow::ServerInfo& info) {
        print_server_info(info, request.certs, arguments.json);
        std::fflush(stdout);
      });
  std::print(stderr, "Stopped after {} on {}.\n", report::format_count(handshake_count, "handshake"),
             report::format_count(connection_count, "connection"));
  return ExitStatus::done;
}

const CommandRegistration serve_command{{
    .name = "serve",
    .section = Command::Section::real_networks,
    .summary = "Answer every group and certificate, for 'run --target' and other clients",
    .examples = "pqshake serve\n"
                "pqshake serve --listen 192.168.1.10:4433 -o roots.pem\n"
                "pqshake serve --cert fullchain.pem+privkey.pem --server-groups X25519MLKEM768/x25519",
    .options = {{"--listen", "[ADDRESS:]PORT", "where to listen (default: 127.0.0.1:4433); port 0 takes a free one"},
                {"--cert", "LIST", "kinds or PEM files, the default first; or all (default: the seven quick kinds)"},
                {"--chain", "N", "generated certificates sent (default: 1)"},
                {"--sni", "NAME", "one more name for generated certificates to cover"},
                {"--server-groups", "GROUPS", "the groups to accept, as in A:B/C (default: all, with no retry)"},
                {"--provider", "FILE", "another OpenSSL provider, whose groups take the place of ours"},
                {"-o,--output", "FILE",
                 "where to write the roots that clients must trust (default: pqshake-roots-PORT.pem)"},
                {"--force", "", "replace that file even if serve did not write it"}},
    .run = execute_serve,
}};

}  // namespace
}  // namespace pqshake::cli
