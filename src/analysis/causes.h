#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "base/units.h"

namespace pqshake::analysis {

/// What an interval of a handshake's time is attributed to. docs/explain.md defines each.
enum class Cause : std::uint8_t {
  propagation,
  serialization,
  queueing,
  client_cpu,
  server_cpu,
  window_stall,
  amplification_limit,
  hello_retry,
  quic_retry,
  delayed_ack_or_nagle,
  pacing,
  refused_by_path,
  syn_timer,
  probe_timer,
  tail_loss_probe,
  fast_retransmit,
  rto,
  window_after_loss,
  retry_after_loss,
  unattributed,
};

/// The categories of causes by which key exchange groups are compared.
enum class CauseFamily : std::uint8_t {
  bytes,
  cpu,
  round_trips,
  loss_exposure,
  lost_syns,  // Apart from other losses, since no group can change them: between groups they differ by chance.
  unattributed,
};

template <class Enum>
[[nodiscard]] constexpr auto list_enumerators() {
  std::array<Enum, static_cast<std::size_t>(Enum::unattributed) + 1> values{};
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = static_cast<Enum>(i);
  return values;
}

inline constexpr auto all_causes = list_enumerators<Cause>();
inline constexpr auto all_families = list_enumerators<CauseFamily>();

/// For JSON: `tail_loss_probe`.
[[nodiscard]] std::string_view get_key(Cause cause);
[[nodiscard]] std::string_view get_key(CauseFamily family);
/// For people: "tail-loss probe".
[[nodiscard]] std::string_view get_title(Cause cause);
[[nodiscard]] std::string_view get_title(CauseFamily family);
/// For a column: "probe".
[[nodiscard]] std::string_view get_heading(Cause cause);

[[nodiscard]] CauseFamily get_cause_family(Cause cause);
[[nodiscard]] inline bool is_loss(CauseFamily family) {
  return family == CauseFamily::loss_exposure || family == CauseFamily::lost_syns;
}
[[nodiscard]] inline bool is_loss(Cause cause) { return is_loss(get_cause_family(cause)); }

/// A handshake counts as delayed if losses cost it more than this.
inline constexpr Duration min_delay = std::chrono::milliseconds{1};

/// Time by cause.
class Breakdown {
 public:
  [[nodiscard]] Duration& operator[](Cause cause) { return times_[static_cast<std::size_t>(cause)]; }
  [[nodiscard]] Duration operator[](Cause cause) const { return times_[static_cast<std::size_t>(cause)]; }

  [[nodiscard]] Duration sum_family(CauseFamily family) const;
  [[nodiscard]] Duration get_loss_time() const {
    return sum_family(CauseFamily::loss_exposure) + sum_family(CauseFamily::lost_syns);
  }
  [[nodiscard]] Duration get_total() const;

 private:
  std::array<Duration, all_causes.size()> times_{};
};

}  // namespace pqshake::analysis
