#include "analysis/quic_critical_path.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <optional>
#include <vector>

#include "analysis/quic_steps.h"
#include "analysis/traced.h"
#include "analysis/wire_steps.h"

namespace pqshake::analysis {
namespace {

/// Each visit attributes the time just before the cursor, and returns the preceding point of the path.
class QuicPathTracer : PathBuilder {
 public:
  QuicPathTracer(const PathBuilder& builder, const Trace& trace, const Cell& cell, CriticalPath& path)
      : PathBuilder{builder},
        trace_{trace},
        cell_{cell},
        summary_{summarize_quic_steps(trace, cell.until)},
        roles_{path.packets},
        retry_cause_{cell.quic.address_validation == AddressValidation::retry ? Cause::quic_retry
                                                                              : Cause::retry_after_loss},
        is_refused_{std::ranges::contains(trace.packets, Fate::too_big, &TracedPacket::fate)} {
    roles_.reserve(trace.packets.size());
    for (std::uint32_t i = 0; i < trace.packets.size(); ++i) {
      roles_.push_back({.needed = summary_.datagrams[i].is_needed, .recovery = classify_recovery(i)});
    }
    for (const TracedStep& step : trace.steps) {
      if (step.wakeup == Wakeup::probe_timer) probe_times_.push_back(step.start);
    }
  }

  void trace_back(Status status) {
    Point point = status == Status::ok ? find_milestone_point() : find_failure_point();
    // Bounded, because a corrupt trace may contain a cycle.
    for (std::size_t remaining_visits = 2 * (trace_.packets.size() + trace_.steps.size());
         point.visit && remaining_visits > 0; --remaining_visits) {
      point = (this->*point.visit)(point.index);
    }
    finish_path();
  }

 private:
  struct Point {
    Point (QuicPathTracer::*visit)(std::uint32_t) = nullptr;
    std::uint32_t index = 0;
  };

  [[nodiscard]] std::optional<Cause> classify_recovery(std::uint32_t index) const {
    const TracedPacket& packet = trace_.packets[index];
    if (!std::ranges::any_of(packet.quic, &TracedQuicPacket::is_ack_eliciting)) return std::nullopt;
    const std::uint32_t step = summary_.datagrams[index].step;
    if (trace_.steps[step].wakeup == Wakeup::probe_timer) return Cause::probe_timer;
    if (!packet.retransmission) return std::nullopt;
    return summary_.steps[step].has_read_retry ? retry_cause_ : Cause::fast_retransmit;
  }

  [[nodiscard]] std::optional<std::uint32_t> find_last_started_step(const auto& predicate) const {
    for (auto index = static_cast<std::uint32_t>(trace_.steps.size()); index-- > 0;) {
      if (trace_.steps[index].start <= get_cursor() && predicate(index)) return index;
    }
    return std::nullopt;
  }

  [[nodiscard]] Point find_milestone_point() const {
    const auto step = find_last_started_step([&](std::uint32_t index) {
      return trace_.steps[index].side == get_observing_side(cell_.until) && summary_.steps[index].input;
    });
    return step ? Point{&QuicPathTracer::visit_step, *step} : Point{};
  }

  /// At a deadline or a failure, a step was running, a datagram was in transit, or the last sender was waiting.
  Point find_failure_point() {
    const auto running = find_last_started_step([&](std::uint32_t i) { return get_cursor() <= trace_.steps[i].end; });
    if (running) return {&QuicPathTracer::visit_step, *running};
    for (std::uint32_t i = 0; i < trace_.packets.size(); ++i) {
      const TracedPacket& packet = trace_.packets[i];
      if (roles_[i].needed && packet.sent <= get_cursor() && get_cursor() <= packet.arrived) {
        return {&QuicPathTracer::visit_arrival, i};
      }
    }
    const auto sender =
        find_last_started_step([&](std::uint32_t i) { return summary_.steps[i].last_output.has_value(); });
    if (!sender) return {};
    const auto last =
        find_last_started_step([&](std::uint32_t i) { return trace_.steps[i].side == trace_.steps[*sender].side; });
    return visit_wait(*last, std::nullopt);
  }

  /// The step worked on its input.
  Point visit_step(std::uint32_t index) {
    const TracedStep& step = trace_.steps[index];
    const QuicStep& summary = summary_.steps[index];
    attribute_time(get_cpu_cause(step.side), step.start, step.side);
    if (!summary.input) return summary.previous ? visit_wait(*summary.previous, index) : Point{};
    const Duration arrived = trace_.packets[*summary.input].arrived;
    if (summary.previous && summary_.steps[*summary.previous].input && trace_.steps[*summary.previous].end > arrived) {
      return {&QuicPathTracer::visit_step, *summary.previous};
    }
    attribute_time(get_cpu_cause(step.side), arrived, step.side);
    return {&QuicPathTracer::visit_arrival, *summary.input};
  }

  Point visit_arrival(std::uint32_t index) {
    const TracedPacket& packet = trace_.packets[index];
    roles_[index].critical = true;
    is_before_retry_ |= is_quic_retry(packet);
    const Cause cause = is_before_retry_                 ? retry_cause_
                        : belongs_to_hello_retry(packet) ? Cause::hello_retry
                                                         : Cause::propagation;
    attribute_time(cause, get_bottleneck_exit_time(packet));
    return {&QuicPathTracer::visit_transmission, index};
  }

  /// The bottleneck has finished with this datagram and with all that are needed before it.
  Point visit_transmission(std::uint32_t index) {
    const TracedPacket& packet = trace_.packets[index];
    const QuicDatagram& datagram = summary_.datagrams[index];
    attribute_bottleneck_time(Cause::serialization, packet,
                              datagram.previous ? &trace_.packets[*datagram.previous] : nullptr, datagram.link_free);
    if (datagram.previous && datagram.link_free > packet.sent) {
      return {&QuicPathTracer::visit_transmission, *datagram.previous};
    }
    const QuicStep& step = summary_.steps[datagram.step];
    if ((step.is_producer && datagram.has_new_bytes) || step.has_read_retry || !step.previous) {
      return {&QuicPathTracer::visit_step, datagram.step};
    }
    const Side side = get_sender(packet.direction);
    attribute_time(get_cpu_cause(side), trace_.steps[datagram.step].start, side);
    return visit_wait(*step.previous, datagram.step);
  }

  /// Since the step `last`, and perhaps before, its side has sent nothing needed. `ending_step` ended that wait.
  Point visit_wait(std::uint32_t last, std::optional<std::uint32_t> ending_step) {
    std::uint32_t first = last;
    while (!summary_.steps[first].last_output && !summary_.steps[first].is_producer && summary_.steps[first].previous) {
      first = *summary_.steps[first].previous;
    }
    const QuicStep& before = summary_.steps[first];
    Duration since = trace_.steps[first].end;
    if (before.last_output) {
      since = std::max({since, summary_.datagrams[*before.last_output].link_free,
                        get_bottleneck_exit_time(trace_.packets[*before.last_output])});
    }
    const auto probe = std::ranges::upper_bound(probe_times_, trace_.steps[first].end);
    const bool has_probe = probe != probe_times_.end() && *probe <= get_cursor();
    const Cause recovery = is_refused_                 ? Cause::refused_by_path
                           : has_probe || !ending_step ? Cause::probe_timer
                                                       : Cause::fast_retransmit;
    // How long the window or the amplification limit would have held the sender without any loss.
    Duration lossless_end = Duration::max();
    if (before.has_repaired_loss) {
      const std::uint32_t sent_after = ending_step ? summary_.steps[*ending_step].sent_bytes : before.sent_bytes;
      lossless_end =
          since + cell_.path.rtt * (count_window_stalls(sent_after) - count_window_stalls(before.sent_bytes));
    } else if ((has_probe || !ending_step) && has_loss_before(get_cursor())) {
      lossless_end = since + cell_.path.rtt;
    }

    const Side side = trace_.steps[first].side;
    for (std::uint32_t index = last;; index = *summary_.steps[index].previous) {
      const SendLimit limit = summary_.steps[index].limit;
      // Steps that changed nothing do not divide the wait.
      if (index != first && summary_.steps[*summary_.steps[index].previous].limit == limit) continue;
      const Duration begin = std::max(since, trace_.steps[index].end);
      if (limit == SendLimit::none) {
        attribute_time(recovery, begin, side);
      } else {
        const bool is_handshake_pacing =
            limit == SendLimit::pacing &&
            before.sent_bytes < find_message_end(trace_, side, MessageKind::finished).value_or(UINT32_MAX);
        if (!is_handshake_pacing && (limit != SendLimit::pacing || before.has_repaired_loss)) {
          attribute_time(recovery == Cause::fast_retransmit ? Cause::window_after_loss : recovery,
                         std::max(begin, lossless_end), side);
        }
        attribute_time(get_limit_cause(limit), begin, side);
      }
      if (index == first) break;
    }
    return before.last_output ? Point{&QuicPathTracer::visit_transmission, *before.last_output}
           : before.input     ? Point{&QuicPathTracer::visit_step, first}
                              : Point{};
  }

  [[nodiscard]] static Cause get_limit_cause(SendLimit limit) {
    if (limit == SendLimit::amplification) return Cause::amplification_limit;
    return limit == SendLimit::pacing ? Cause::pacing : Cause::window_stall;
  }

  /// In slow start without loss, before `byte_count` bytes have left. The initial window is that of RFC 9002,
  /// section 7.2.
  [[nodiscard]] int count_window_stalls(std::uint32_t byte_count) const {
    const std::int64_t datagram_bytes = cell_.quic.datagram_bytes;
    const std::int64_t window = std::min(10 * datagram_bytes, std::max<std::int64_t>(14'720, 2 * datagram_bytes));
    return std::bit_width(static_cast<std::uint64_t>(byte_count / window + 1)) - 1;
  }

  [[nodiscard]] bool has_loss_before(Duration time) const {
    const auto loss = std::ranges::find_if_not(trace_.packets, is_delivered);
    return loss != trace_.packets.end() && loss->sent <= time;
  }

  /// Whether it carries the hello that the server rejected, or the server's request for another.
  [[nodiscard]] bool belongs_to_hello_retry(const TracedPacket& datagram) const {
    const auto request = find_message_end(trace_, Side::server, MessageKind::hello_retry_request);
    if (!request || datagram.quic.empty() || datagram.quic.front().data.empty()) return false;
    return datagram.quic.front().data.back().end <=
           (datagram.direction == Direction::down ? request
                                                  : find_message_end(trace_, Side::client, MessageKind::client_hello));
  }

  const Trace& trace_;
  const Cell& cell_;
  QuicSteps summary_;
  std::vector<PacketRole>& roles_;
  Cause retry_cause_;
  bool is_refused_;
  std::vector<Duration> probe_times_;
  bool is_before_retry_ = false;
};

}  // namespace

void trace_quic_path(const PathBuilder& builder, const Sample& sample, const Cell& cell, CriticalPath& path) {
  QuicPathTracer{builder, sample.trace, cell, path}.trace_back(sample.status);
}

}  // namespace pqshake::analysis
