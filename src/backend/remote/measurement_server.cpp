#include "backend/remote/measurement_server.h"

#include <sys/signalfd.h>

#include <algorithm>
#include <charconv>
#include <csignal>
#include <format>
#include <future>

#include "base/descriptor_limit.h"
#include "base/error.h"
#include "os/socket_address.h"

namespace pqshake::remote {
namespace {

constexpr std::int64_t max_response_bytes = 10 << 20;
constexpr std::size_t max_connections = 2048;
constexpr unsigned max_threads = 8;

os::TcpListener open_listener(const Host& host) {
  const protocol::SocketAddress address = resolve_host(host, std::nullopt, std::chrono::seconds{10}).front();
  try {
    os::TcpSocket socket = os::TcpSocket::open_socket(address.address.version);
    socket.set_nodelay(true);
    return {std::move(socket), address};
  } catch (const std::system_error& error) {
    throw Error{std::format("cannot listen on {}: {}. Choose another address or port with --listen", to_text(host),
                            error.code().message())};
  }
}

Host get_bound_address(const os::TcpListener& listener) {
  os::SystemAddress address;
  check_syscall(::getsockname(listener.get_fd(), address.get_sockaddr(), &address.size), "read the listener's address");
  return to_numeric_host(os::from_system_address(address));
}

std::optional<std::int64_t> parse_requested_bytes(std::string_view request) {
  constexpr std::string_view prefix = "GET /?bytes=";
  if (!request.starts_with(prefix)) return std::nullopt;
  std::int64_t bytes = -1;
  std::from_chars(request.begin() + prefix.size(), request.end(), bytes);
  return bytes;
}

tls::Response make_response(std::string_view request, const tls::Negotiated& negotiated) {
  const auto format_response = [](std::string_view status, std::string_view text, std::int64_t filler_bytes) {
    return tls::Response{
        std::format("HTTP/1.1 {}\r\nContent-Type: text/plain\r\nContent-Length: {}\r\nConnection: close\r\n\r\n{}",
                    status, std::ssize(text) + filler_bytes, text),
        filler_bytes};
  };
  if (const auto bytes = parse_requested_bytes(request)) {
    if (*bytes >= 0 && *bytes <= max_response_bytes) return format_response("200 OK", "", *bytes);
    return format_response("400 Bad Request", std::format("bytes must be from 0 to {}\n", max_response_bytes), 0);
  }
  return format_response("200 OK",
                         std::format("group: {}\nresumed: {}\nhello_retry: {}\nearly_data: {}\n",
                                     negotiated.group.empty() ? "none" : negotiated.group, negotiated.resumed,
                                     negotiated.hello_retry, negotiated.early_data),
                         0);
}

std::vector<std::string> list_certificate_names(const ServeRequest& request) {
  const std::string default_name = HandshakeSpec{}.sni;
  std::vector<std::string> names{default_name, "*." + default_name, "localhost", "127.0.0.1", "::1"};
  if (std::ranges::count(names, request.listen.name) == 0) names.push_back(request.listen.name);
  names.insert(names.end(), request.names.begin(), request.names.end());
  return names;
}

/// Readable from the first SIGINT or SIGTERM on.
FileDescriptor open_stop_signal_descriptor() {
  sigset_t signals;
  ::sigemptyset(&signals);
  ::sigaddset(&signals, SIGINT);
  ::sigaddset(&signals, SIGTERM);
  ::pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  return FileDescriptor{check_syscall(::signalfd(-1, &signals, SFD_CLOEXEC), "wait for signals")};
}

}  // namespace

MeasurementServer::MeasurementServer(const ServeRequest& request)
    : server_{make_server(request)}, listener_{open_listener(request.listen)}, address_{get_bound_address(listener_)} {}

tls::Server MeasurementServer::make_server(const ServeRequest& request) {
  HandshakeSpec spec = request.handshake;
  const tls::Library& library = tls::Library::load_with_provider(spec.get_provider_module());
  spec.alpn = {"http/1.1"};
  for (const tls::AvailableGroup& group : library.get_groups()) spec.shares.push_back(group.name);
  if (spec.server_groups.empty()) spec.server_groups = {spec.shares};
  for (const auto& tuple : spec.server_groups) groups_.insert(groups_.end(), tuple.begin(), tuple.end());

  tls::ServerOptions options{.responder = make_response, .for_anyone = true};
  for (const std::string& cert : request.certs) {
    if (const CertificateKind* kind = find_certificate_kind(cert)) {
      options.credentials.push_back(tls::generate_credentials(
          library, *kind, spec.chain, list_certificate_names(request), tls::KeyIdentifiers::include));
      roots_ += options.credentials.back().get_anchor_pem();
    } else {
      spec.cert = cert;
      options.credentials.push_back(tls::get_credentials(spec, Side::server));
    }
  }
  return {spec, options};
}

ServerEventLoop::Counts MeasurementServer::serve_connections() {
  const FileDescriptor stop_descriptor = open_stop_signal_descriptor();
  const unsigned thread_count = std::clamp(std::thread::hardware_concurrency(), 1U, max_threads);
  ServerEventLoop::ConnectionLimit limit{.capacity =
                                             std::min<std::size_t>(max_connections, raise_descriptor_limit() / 2)};
  const auto serve = [&] {
    try {
      return ServerEventLoop{listener_, server_, limit}.serve_connections(stop_descriptor.get_value());
    } catch (...) {
      ::kill(::getpid(), SIGTERM);  // Stops the other threads.
      throw;
    }
  };
  std::vector<std::future<ServerEventLoop::Counts>> workers(thread_count);
  for (auto& worker : workers) worker = std::async(std::launch::async, serve);

  ServerEventLoop::Counts total;
  for (auto& worker : workers) {
    const ServerEventLoop::Counts counts = worker.get();
    total.connections += counts.connections;
    total.handshakes += counts.handshakes;
  }
  return total;
}

}  // namespace pqshake::remote
