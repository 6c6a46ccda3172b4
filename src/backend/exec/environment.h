#pragma once

#include <functional>
#include <optional>
#include <set>
#include <span>
#include <string>

#include "backend/exec/observed_handshake.h"
#include "backend/exec/relay.h"
#include "capture/later_exchanges.h"
#include "os/program.h"

namespace pqshake::exec {

/// The user's two commands, and how to run them.
struct ExecOptions {
  std::string server;
  std::string client;
  std::string host = HandshakeSpec{}.sni;
  std::optional<std::uint16_t> port;  // Empty: any port that the server opens.
  std::size_t connection = 1;         // Which of a run's handshakes is timed.
  Duration startup = std::chrono::seconds{20};
  std::optional<Duration> linger;  // Empty: the cell's timeout.
  bool show_output = false;
};

/// One run of the client.
struct ClientRunResult {
  std::optional<ObservedHandshake> handshake;  // Valid until the next run.
  std::optional<int> exit_status;              // Empty if it had to be stopped.
  Instant end_time;
  std::size_t connection_count = 0;
  std::size_t handshake_count = 0;
  std::optional<capture::LaterExchanges> later_exchanges;
  std::string output;

  [[nodiscard]] bool has_hello() const { return handshake && handshake->dissection; }
};

/// The user's server, running across the link from a host for the user's client.
class ExecEnvironment {
 public:
  /// Called often, when that delays no packet. Returning false aborts the run.
  using PollCallback = std::function<bool()>;

  /// Returns once the server listens. Throws `InputError`, with the cause, if it does not. The process must have a
  /// single thread, which never returns to the machine's own network.
  ExecEnvironment(ExecOptions options, std::span<const Cell> cells);

  /// Empty if `should_continue` returned false.
  [[nodiscard]] std::optional<ClientRunResult> run_client(const Cell& cell, RandomKey key,
                                                          const PollCallback& should_continue);

  /// The server's exit status and error output. Empty while it runs.
  [[nodiscard]] std::optional<std::string> describe_server_exit();
  /// The last 16 KiB, since the rest is likely to concern earlier connections.
  [[nodiscard]] std::string_view get_server_output() const;
  [[nodiscard]] std::uint16_t get_port() const { return port_; }

 private:
  [[nodiscard]] os::LaunchOptions make_launch(const std::string& command, const std::set<IpVersion>& versions) const;
  void wait_for_server(const std::set<IpVersion>& versions);
  [[nodiscard]] bool has_ended(const ClientRunResult& result, const Cell& cell, Instant started) const;

  ExecOptions options_;
  std::uint16_t port_;
  Relay relay_;
  std::optional<os::Program> server_;
};

/// `The client said:` and the lines of `output` that give the cause of a failure, on new lines. Empty if there are
/// none.
[[nodiscard]] std::string quote_output(Side side, std::string_view output);

}  // namespace pqshake::exec
