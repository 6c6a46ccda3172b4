#include "workflow/inspect.h"

#include <print>

#include "cli/command.h"
#include "report/inspect.h"

namespace pqshake::cli {
namespace {

ExitStatus run_inspect(const Arguments& arguments) {
  const workflow::InspectRequest request{.capture_path = arguments.options.at("capture").front(),
                                         .key_log_path = arguments.get_value("keylog")};
  report::InspectPrinter printer{{.as_json = arguments.json,
                                  .detail = report::ConnectionDetail{arguments.has_option("layers")},
                                  .only_problems = arguments.has_option("problems"),
                                  .only_summary = arguments.has_option("summary"),
                                  .flush_each_connection = request.is_live()}};
  const auto summary =
      workflow::inspect_capture(request, [&](const auto& connection) { printer.print_connection(connection); });
  printer.print_summary(summary);
  if (summary.damage) std::print(stderr, "warning: {}. All before that is shown.\n", *summary.damage);
  if (request.key_log_path && summary.handshakes > 0 && !summary.has_secrets) {
    std::print(stderr, "warning: the key log has no TLS 1.3 handshake secrets for any connection in this capture.\n");
  }
  return ExitStatus::done;
}

const CommandRegistration inspect_command{{
    .name = "inspect",
    .section = Command::Section::bytes,
    .summary = "The anatomy of each TLS handshake, over TCP or QUIC, in a capture",
    .examples = "pqshake inspect hang.pcap\n"
                "pqshake inspect day.pcap.zst --summary\n"
                "pqshake inspect site.pcapng --keylog keys.txt --layers\n"
                "tcpdump -U -w - port 443 | pqshake inspect - --problems",
    .options = {{"capture", "CAPTURE", "a pcap or pcapng file, compressed or not; - for standard input", true},
                {"--keylog", "FILE", "secrets in the SSLKEYLOGFILE format, to read the encrypted messages"},
                {"--layers", "", "show every extension, message, record and header"},
                {"--problems", "", "show only the handshakes in which something went wrong"},
                {"--summary", "", "show the whole capture on one screen: groups, problems and server names"}},
    .run = run_inspect,
}};

}  // namespace
}  // namespace pqshake::cli
