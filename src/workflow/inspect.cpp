#include "workflow/inspect.h"

#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <map>

#include "base/error.h"
#include "base/text.h"

namespace pqshake::workflow {
namespace {

using capture::CapturedHandshake;

constexpr std::size_t max_queued_item_count = 50'000;  // About 5 MB, or 700 ordinary handshakes.

std::size_t count_connection_items(const CapturedHandshake& connection) {
  std::size_t count = 0;
  for (const capture::Flight& flight : connection.flights) {
    count += flight.records.size() + flight.frames.size() + flight.repeats.size() + flight.wire.size();
    if (flight.quic) count += flight.quic->packets.size() + flight.quic->spans.size();
    for (const protocol::Message& message : flight.messages) {
      count += message.parts.size() + message.material.size() + message.facts.offered_groups.size() / 16 +
               message.facts.alpn.size() + message.bytes / 1024;
    }
  }
  return count;
}

/// Redirects `input` to /dev/null on SIGINT, so that the handshakes that are still open are reported.
void end_input_on_interrupt(std::FILE* input) {
  static const int input_descriptor = ::fileno(input);
  static const int null_descriptor = check_syscall(::open("/dev/null", O_RDONLY | O_CLOEXEC), "open /dev/null");
  std::ignore = std::signal(SIGINT, [](int) { ::dup2(null_descriptor, input_descriptor); });
}

}  // namespace

analysis::CaptureSummary dissect_capture(capture::CaptureFile& capture, const capture::KeyLog& keys, bool is_live,
                                         const capture::Dissector::Sink& sink) {
  analysis::CaptureSummary summary;
  std::map<std::uint64_t, CapturedHandshake> queue;  // By first frame.
  std::size_t queued_item_count = 0;
  const auto drain_queue = [&](std::size_t max_item_count) {
    while (queued_item_count > max_item_count) {
      CapturedHandshake earliest = std::move(queue.extract(queue.begin()).mapped());
      queued_item_count -= count_connection_items(earliest);
      sink(std::move(earliest));
    }
  };
  capture::Dissector dissector{keys, [&](CapturedHandshake connection) {
                                 summary.add_connection(connection);
                                 queued_item_count += count_connection_items(connection);
                                 queue.emplace(connection.first_frame, std::move(connection));
                                 drain_queue(is_live ? 0 : max_queued_item_count);
                               }};
  while (const auto frame = capture.read_frame()) {
    if (dissector.add_frame(*frame)) capture.mark_frame_read();
    if (is_live) dissector.evict_idle_flows();
  }
  capture.require_known_link();
  dissector.finish_flows();
  drain_queue(0);
  summary.packets = capture.get_frame_count();
  summary.skipped = dissector.get_skipped_counts();
  summary.unread_packets = capture.get_unread_counts();
  summary.unread_packets.merge(dissector.get_unread_quic_counts());
  summary.damage = capture.get_damage();
  return summary;
}

analysis::CaptureSummary inspect_capture(const InspectRequest& request, const capture::Dissector::Sink& sink) {
  const bool is_live = request.is_live();
  capture::KeyLog keys;
  if (request.key_log_path) keys.add_file(*request.key_log_path);
  auto input = capture::open_capture(request.capture_path);
  if (is_live) end_input_on_interrupt(input.get());
  capture::CaptureFile capture{std::move(input),
                               is_live ? "standard input" : escape_control_characters(request.capture_path), keys};
  return dissect_capture(capture, keys, is_live, sink);
}

}  // namespace pqshake::workflow
