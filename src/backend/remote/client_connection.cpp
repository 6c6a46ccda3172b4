#include "backend/remote/client_connection.h"

#include <netinet/in.h>
#include <netinet/tcp.h>

#include <algorithm>

#include "base/clock.h"
#include "base/error.h"
#include "os/socket_address.h"
#include "os/tcp_state.h"
#include "protocol/tls_record.h"
#include "tls/client.h"

namespace pqshake::remote {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t max_client_read_bytes = 256 << 10;  // So that a flood cannot delay it past the deadline.
constexpr Duration min_close_wait = 250ms;

int get_socket_mss(int socket) {
  int mss = 0;
  socklen_t size = sizeof mss;
  check_syscall(::getsockopt(socket, IPPROTO_TCP, TCP_MAXSEG, &mss, &size), "read a socket's MSS");
  return mss;
}

void set_quick_ack(int socket, bool is_enabled) {
  const int value = is_enabled;
  check_syscall(::setsockopt(socket, IPPROTO_TCP, TCP_QUICKACK, &value, sizeof value), "set TCP_QUICKACK");
}

bool has_retransmitted_segments(int socket) {
  tcp_info info{};
  socklen_t size = sizeof info;
  check_syscall(::getsockopt(socket, IPPROTO_TCP, TCP_INFO, &info, &size), "read a socket's state");
  return info.tcpi_total_retrans > 0;
}

std::string build_proxy_header(int socket, const Route& route) {
  // Through a tunnel, the socket's addresses are not those of the connection that the server accepts.
  if (!route.tunnel_target.empty()) return "PROXY UNKNOWN\r\n";
  os::SystemAddress local;
  check_syscall(::getsockname(socket, local.get_sockaddr(), &local.size), "read a socket's address");
  return format_proxy_header(os::from_system_address(local), route.address);
}

bool has_complete_record(ByteView bytes) {
  ByteReader reader{bytes};
  return reader.read_bytes(3, "type and version") && reader.read_u16_prefixed("record");
}

}  // namespace

ClientConnection::ClientConnection(const Route& route, Exchange exchange, SendOptions delivery)
    : socket_{os::TcpSocket::open_socket(route.address.address.version)},
      exchange_{std::move(exchange)},
      delivery_{delivery},
      route_{route} {
  report_.is_tunnel_pending = !route.tunnel_target.empty();
  socket_.set_nodelay(true);
  if (delivery.mss > 0) {
    check_syscall(::setsockopt(socket_.get_fd(), IPPROTO_TCP, TCP_MAXSEG, &delivery.mss, sizeof delivery.mss),
                  "set the MSS");
  }
  delivery_.defers_handshake_ack &= !route.has_preamble();
  if (delivery_.defers_handshake_ack) set_quick_ack(socket_.get_fd(), false);
  start_ = get_monotonic_time();
  deadline_ = final_deadline_ = start_ + route.timeout;
  socket_.connect_to(route.address);
  if (socket_.get_failure()) record_end(ConnectionStatus::closed, *socket_.get_failure());
}

pollfd ClientConnection::get_poll_request() const {
  const bool needs_writable = phase_ == Phase::connecting || socket_.has_backlog();
  return {.fd = socket_.get_fd(), .events = static_cast<short>(needs_writable ? POLLIN | POLLOUT : POLLIN)};
}

void ClientConnection::handle_events(short events) {
  thread_local ByteBuffer input;
  input.clear();
  if ((events & ~POLLOUT) != 0) socket_.read_bytes(input, max_client_read_bytes);
  const bool is_refused = (events & POLLERR) != 0 && input.empty();
  if (phase_ == Phase::connecting && events != 0 && !is_refused) handle_connected();
  if (!input.empty()) process_input(input);
  if (resume_at_ && get_monotonic_time() >= *resume_at_) {
    resume_at_.reset();
    send_bytes(delayed_bytes_);
  }
  socket_.flush_backlog();

  if (phase_ == Phase::closing) check_closing();
  if (phase_ == Phase::awaiting_acceptance) return check_acceptance();
  if (phase_ == Phase::draining && (socket_.get_failure() || get_monotonic_time() >= deadline_))
    phase_ = Phase::finished;
  if (is_finished() || phase_ == Phase::draining) return;
  if (socket_.get_failure()) {
    record_end(ConnectionStatus::closed, *socket_.get_failure());
  } else if (get_monotonic_time() >= deadline_) {
    record_end(ConnectionStatus::timeout, describe_timeout());
  }
}

// A server that has asked for a certificate checks it, or its absence, only after the client has finished.
void ClientConnection::check_closing() {
  if (socket_.get_failure()) {
    // A write may have failed on the reset that follows an alert.
    ByteBuffer input;
    if (socket_.read_bytes(input, max_client_read_bytes) > 0) process_input(input);
    if (!is_finished() && is_certificate_pending_)
      record_end(ConnectionStatus::rejected,
                 "the server asked for a client certificate, and then closed the connection");
    phase_ = Phase::finished;
  } else if (get_monotonic_time() >= deadline_) {
    if (!is_certificate_pending_ || !os::has_unacknowledged_bytes(socket_)) {
      phase_ = Phase::finished;
    } else if (get_monotonic_time() < final_deadline_) {
      deadline_ = std::min(final_deadline_, get_monotonic_time() + min_close_wait);
    } else {
      report_.is_server_blocked = true;
      record_end(ConnectionStatus::timeout, "the client's certificate was never acknowledged");
    }
  }
}

void ClientConnection::check_acceptance() {
  const bool is_waiting = *route_.acceptance_wait > Duration{};
  // A write may have failed on the reset that follows an alert or a response.
  if (ByteBuffer input; socket_.get_failure() && socket_.read_bytes(input, max_client_read_bytes) > 0)
    process_input(input);
  if (phase_ != Phase::awaiting_acceptance) return;

  if (!is_waiting || tls::get_client_status(get_session()).has_application_data) return start_draining();
  if (socket_.get_failure() || get_session().is_peer_closed()) {
    return record_end(ConnectionStatus::closed, "the server closed the connection straight after the handshake");
  }
  if (get_monotonic_time() < deadline_) return;
  if (!os::has_unacknowledged_bytes(socket_)) return start_draining();
  if (get_monotonic_time() < final_deadline_) {
    deadline_ = get_monotonic_time() + *route_.acceptance_wait;
  } else {
    report_.is_server_blocked = true;
    record_end(ConnectionStatus::timeout, "the client's last handshake flight was never acknowledged");
  }
}

void ClientConnection::start_draining() {
  report_.has_retransmitted = has_retransmitted_segments(socket_.get_fd());
  phase_ = socket_.get_failure() ? Phase::finished : Phase::draining;
  if (is_finished()) return;
  resume_at_.reset();
  if (report_.status == ConnectionStatus::done && report_.get_milestone_time(Milestone::client_done))
    get_session().send_close_notify(*this);
  // A failure means that the connection is already reset, which the next read reports.
  if (!socket_.has_backlog()) ::shutdown(socket_.get_fd(), SHUT_WR);
  const Duration response_time = report_.ended - report_.hello_sent.value_or(report_.ended);
  deadline_ = get_monotonic_time() + std::clamp<Duration>(2 * response_time, min_close_wait, 1s);
}

void ClientConnection::handle_connected() {
  report_.connected = get_monotonic_time() - start_;
  if (route_.has_preamble()) {
    preamble_.emplace(route_.starttls, route_.tunnel_target,
                      route_.sends_proxy_header ? build_proxy_header(socket_.get_fd(), route_) : "");
    if (route_.preamble_timeout > Duration{}) deadline_ = get_monotonic_time() + route_.preamble_timeout;
  }
  phase_ = preamble_ ? Phase::preamble : Phase::exchanging;
  process_input({});
  if (delivery_.defers_handshake_ack) set_quick_ack(socket_.get_fd(), true);
  report_.mss = get_socket_mss(socket_.get_fd());
}

void ClientConnection::process_input(ByteView input) {
  if (phase_ == Phase::preamble) {
    continue_preamble(input);
    input = {};
  }
  if (phase_ == Phase::awaiting_acceptance || phase_ == Phase::draining) {
    const bool is_established =
        report_.status == ConnectionStatus::done && report_.get_milestone_time(Milestone::client_done);
    if (is_established && get_session().process_input(input, *this) == tls::Progress::failed) {
      record_end(ConnectionStatus::rejected, get_session().get_failure());
    }
    return;
  }
  if (phase_ != Phase::exchanging && phase_ != Phase::closing) return;
  if (!report_.hello_sent) report_.hello_sent = get_monotonic_time() - start_;
  if (phase_ == Phase::exchanging) report_.bytes[Direction::down] += std::ssize(input);
  if (std::holds_alternative<RawQuery>(exchange_)) {
    continue_query(input);
  } else {
    continue_handshake(input);
  }
}

void ClientConnection::continue_preamble(ByteView input) {
  const tls::Progress progress = preamble_->process_input(input, *this);
  if (progress == tls::Progress::failed) record_end(ConnectionStatus::rejected, preamble_->get_failure());
  report_.is_tunnel_pending = preamble_->is_tunnel_pending();
  report_.is_limit_announced = preamble_->is_limit_announced();
  if (progress != tls::Progress::done) return;
  phase_ = Phase::exchanging;
  if (route_.preamble_timeout > Duration{}) deadline_ = final_deadline_ = get_monotonic_time() + route_.timeout;
}

void ClientConnection::continue_query(ByteView input) {
  if (input.empty()) return on_write(std::get<RawQuery>(exchange_).record);
  report_.answer.insert(report_.answer.end(), input.begin(), input.end());
  if (std::string problem = protocol::describe_non_tls_prefix(report_.answer); !problem.empty()) {
    record_end(ConnectionStatus::rejected, std::move(problem));
  } else if (has_complete_record(report_.answer)) {
    record_end(ConnectionStatus::done, {});
  }
}

void ClientConnection::continue_handshake(ByteView input) {
  const bool is_closing = phase_ == Phase::closing;
  const Duration cpu_start = get_thread_cpu_time();
  const tls::Progress progress = get_session().process_input(input, *this);
  if (!is_closing) report_.cpu += get_thread_cpu_time() - cpu_start;
  if (is_closing) is_certificate_pending_ = false;

  if (progress == tls::Progress::failed) {
    // A server that expects STARTTLS sends its greeting in place of a ServerHello.
    report_.is_limit_announced = is_limit_announcement(std::string{std::from_range, input});
    record_end(get_session().is_peer_closed() ? ConnectionStatus::closed : ConnectionStatus::rejected,
               get_session().get_failure());
  } else if (progress == tls::Progress::done && route_.acceptance_wait) {
    report_.ended = get_monotonic_time() - start_;
    phase_ = Phase::awaiting_acceptance;
    deadline_ = get_monotonic_time() + *route_.acceptance_wait;
  } else if (progress == tls::Progress::done && !is_closing) {
    report_.ended = get_monotonic_time() - start_;
    is_certificate_pending_ =
        !report_.get_milestone_time(Milestone::first_byte) &&
        std::ranges::contains(get_session().get_sent_messages(), MessageKind::certificate, &TracedMessage::kind);
    phase_ = route_.waits_for_close || is_certificate_pending_ ? Phase::closing : Phase::finished;
    deadline_ = std::min(deadline_, get_monotonic_time() + std::max(min_close_wait, 2 * report_.ended));
    get_session().send_close_notify(*this);
  }
}

void ClientConnection::on_write(ByteView bytes) {
  if (phase_ != Phase::exchanging) return send_bytes(bytes);
  const Duration cpu_start = get_thread_cpu_time();
  ByteBuffer fragments;
  if (const std::size_t size = std::exchange(delivery_.first_record_size, 0); size > 0) {
    fragments = protocol::fragment_record(bytes, size);
    bytes = fragments;
  }
  report_.bytes[Direction::up] += std::ssize(bytes);
  if (const std::size_t first = std::exchange(delivery_.split_at, 0); first > 0 && first < bytes.size()) {
    send_bytes(bytes.first(first));
    bytes = bytes.subspan(first);
    resume_at_ = get_monotonic_time() + delivery_.pause;
  }
  if (resume_at_) {
    delayed_bytes_.insert(delayed_bytes_.end(), bytes.begin(), bytes.end());
  } else {
    send_bytes(bytes);
  }
  report_.cpu -= get_thread_cpu_time() - cpu_start;  // CPU time in the kernel does not count as TLS work.
}

void ClientConnection::send_bytes(ByteView bytes) {
  // With a small MSS alone, segmentation offload would still move one large packet through this host.
  const std::size_t max_write_bytes =
      delivery_.mss > 0 ? delivery_.mss - protocol::timestamps_option_bytes : bytes.size();
  for (; bytes.size() > max_write_bytes; bytes = bytes.subspan(max_write_bytes))
    socket_.write_bytes(bytes.first(max_write_bytes));
  socket_.write_bytes(bytes);
}

void ClientConnection::on_milestone(Milestone milestone) {
  report_.milestones.at(static_cast<std::size_t>(milestone)) = get_monotonic_time() - start_;
}

void ClientConnection::record_end(ConnectionStatus status, std::string reason) {
  report_.status = status;
  report_.reason = std::move(reason);
  report_.ended = get_monotonic_time() - start_;
  phase_ = Phase::finished;
  // A FIN would wait behind the bytes that do not get through, and hold the server up.
  if (status == ConnectionStatus::timeout) socket_.set_abortive_close();
  if (route_.acceptance_wait && report_.connected && status != ConnectionStatus::timeout) start_draining();
}

std::string ClientConnection::describe_timeout() const {
  const std::int64_t received = report_.bytes[Direction::down];
  if (phase_ == Phase::connecting) return "no answer to the SYN";
  if (report_.is_tunnel_pending) return "no answer from the proxy to CONNECT";
  if (phase_ == Phase::preamble) return "no answer before STARTTLS";
  if (received == 0) return "no answer to the ClientHello";
  return report_.get_milestone_time(Milestone::client_done)
             ? "the response was not whole by the deadline"
             : "the server's answer began, but was not whole by the deadline";
}

}  // namespace pqshake::remote
