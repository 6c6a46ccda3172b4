#include "report/exec.h"

#include <algorithm>
#include <format>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "cli/command.h"
#include "cli/destination.h"
#include "cli/terminal_progress.h"
#include "model/handshake_values.h"
#include "model/values.h"
#include "plan/axes.h"
#include "report/render.h"
#include "workflow/exec.h"

namespace pqshake::cli {
namespace {

using namespace std::chrono_literals;

bool is_exec_setting(std::string_view key) { return applies_to(*find_setting(key), RunKind::exec); }

std::string parse_command(const std::string& text) {
  if (trim_whitespace(text).empty()) throw InputError{"the command is empty"};
  return text;
}

std::string parse_exec_host(const std::string& text) {
  std::string name = parse_server_name(text);
  const auto is_allowed = [](unsigned char letter) { return std::isalnum(letter) || letter == '.' || letter == '-'; };
  if (!std::ranges::all_of(name, is_allowed) || name.find_first_not_of("0123456789.") == std::string::npos) {
    throw InputError{std::format("{} is not a host name such as www.example.com", quote_text(text))};
  }
  if (name == "localhost" || name.ends_with(".localhost")) {
    throw InputError{"to a client, localhost is always its own host: choose another name"};
  }
  return name;
}

Duration parse_timeout(const std::string& text) {
  const Duration time = parse_duration(text);
  if (time > 1h) throw InputError{std::format("{} is more than an hour", quote_text(text))};
  return time;
}

exec::ExecOptions parse_exec_options(const Arguments& arguments) {
  exec::ExecOptions options{.show_output = arguments.has_option("show-output")};
  const auto read_option = [&](const std::string& option, auto& member, const auto& parse) {
    if (const auto text = arguments.get_value(option))
      member = plan::add_error_context("--" + option, [&] { return parse(*text); });
  };
  const auto make_integer_parser = [](std::uint16_t max_value) {
    return [=](const std::string& text) { return static_cast<std::uint16_t>(parse_integer(text, 1, max_value)); };
  };
  read_option("server", options.server, parse_command);
  read_option("client", options.client, parse_command);
  read_option("host", options.host, parse_exec_host);
  read_option("port", options.port, make_integer_parser(UINT16_MAX));
  read_option("connection", options.connection, make_integer_parser(exec::Relay::max_recorded_connections));
  read_option("startup", options.startup, parse_timeout);
  read_option("linger", options.linger, parse_timeout);
  return options;
}

ExitStatus execute_exec(const Arguments& arguments) {
  const workflow::ExecRequest request{.options = parse_exec_options(arguments),
                                      .settings = arguments.settings,
                                      .output = parse_output_request(arguments),
                                      .pcap_path = arguments.get_value("pcap"),
                                      .command_line = arguments.command_line};
  const auto& path = request.output.path;
  if (request.output.is_continued && !path) throw InputError{"--continue needs the results file: add -o FILE"};
  if (path && request.pcap_path &&
      (path == request.pcap_path || OutputFile{*request.pcap_path, IfExists::replace}.is_same_file(*path))) {
    throw InputError{"--pcap and --output name the same file"};
  }

  TerminalProgress progress;
  auto [run, observations] = workflow::run_exec(request, progress);
  if (!arguments.json) std::fputs("\n", stderr);
  if (arguments.json) {
    report::print_json(report::build_exec_json(run.output.open_results(), run.summary, observations));
  } else {
    report::print_document(report::build_exec_document(run.output.open_results(), run.summary, observations));
  }
  deliver_results(run.output);
  return run.is_successful ? ExitStatus::done : ExitStatus::failed;
}

const CommandRegistration exec_command{{
    .name = "exec",
    .section = Command::Section::real_networks,
    .summary = "Time your own client and server across the emulated link, from the wire",
    .examples = "pqshake exec --rtt 50ms --server 'openssl s_server -www -accept {port} -cert cert.pem -key key.pem' "
                "--client 'curl -sS --cacert cert.pem https://{host}:{port}/'\n"
                "pqshake exec --path lte --loss 0%,3% --host www.example.com --server 'nginx -c $PWD/nginx.conf' "
                "--client './app https://www.example.com/'",
    .options =
        {{"--server", "CMD", "a shell command, started once; it must listen on all addresses", true},
         {"--client", "CMD",
          "a shell command, run for each sample (100 by default); {host}, {address} and {port} name the server", true},
         {"--host", "NAME", "the name that resolves to the server (default pqshake.test)"},
         {"--port", "N", "the port to wait for (default: {port} is 443 for the server, and any that it opens will do)"},
         {"--connection", "N", "which handshake of each run to time, if there are several (default 1)"},
         {"--linger", "TIME",
          "stop a client that is still running this long after its handshake (default: the timeout)"},
         {"--startup", "TIME", "how long the server may take to listen, and the client to connect (default 20s)"},
         {"--show-output", "", "pass both programs' output on to standard error"},
         {"--pcap", "FILE", "save the packets of one handshake of each cell, for 'inspect' or Wireshark"},
         {"-o,--output", "FILE", "the results file (default: a new name in this directory)"},
         {"--continue", "", "measure only what that file still lacks"},
         {"--force", "", "replace files that exist"}},
    .takes_setting = is_exec_setting,
    .run = execute_exec,
}};

}  // namespace
}  // namespace pqshake::cli
