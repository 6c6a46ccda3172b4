#include "analysis/causes.h"

#include <numeric>

namespace pqshake::analysis {
namespace {

struct KeyAndTitle {
  std::string_view key;
  std::string_view title;
};

struct CauseRow {
  KeyAndTitle names;
  std::string_view heading;
  CauseFamily family;
};

constexpr std::array<CauseRow, all_causes.size()> cause_rows{{
    {{"propagation", "propagation"}, "propag.", CauseFamily::round_trips},
    {{"serialization", "serialization"}, "serial.", CauseFamily::bytes},
    {{"queueing", "queueing"}, "queue", CauseFamily::bytes},
    {{"client_cpu", "client CPU"}, "client", CauseFamily::cpu},
    {{"server_cpu", "server CPU"}, "server", CauseFamily::cpu},
    {{"window_stall", "window stall"}, "window", CauseFamily::round_trips},
    {{"amplification_limit", "amplification limit"}, "3x limit", CauseFamily::round_trips},
    {{"hello_retry", "hello retry"}, "retry", CauseFamily::round_trips},
    {{"quic_retry", "QUIC Retry"}, "Retry packet", CauseFamily::round_trips},
    {{"delayed_ack_or_nagle", "delayed ACK or Nagle"}, "Nagle", CauseFamily::round_trips},
    {{"pacing", "pacing"}, "pacing", CauseFamily::bytes},
    {{"refused_by_path", "refused by the path"}, "refused", CauseFamily::round_trips},
    {{"syn_timer", "SYN or SYN-ACK timer"}, "SYN", CauseFamily::lost_syns},
    {{"probe_timer", "probe timer"}, "PTO", CauseFamily::loss_exposure},
    {{"tail_loss_probe", "tail-loss probe"}, "probe", CauseFamily::loss_exposure},
    {{"fast_retransmit", "fast retransmit"}, "fast", CauseFamily::loss_exposure},
    {{"rto", "RTO"}, "RTO", CauseFamily::loss_exposure},
    {{"window_after_loss", "window after loss"}, "cut", CauseFamily::loss_exposure},
    {{"retry_after_loss", "Retry after loss"}, "loss Retry", CauseFamily::loss_exposure},
    {{"unattributed", "unattributed"}, "unattributed", CauseFamily::unattributed},
}};

constexpr std::array<KeyAndTitle, all_families.size()> family_names{{
    {"bytes", "bytes"},
    {"cpu", "CPU"},
    {"round_trips", "round trips"},
    {"loss_exposure", "loss exposure"},
    {"lost_syns", "lost SYNs"},
    {"unattributed", "unattributed"},
}};

const CauseRow& get_cause_row(Cause cause) { return cause_rows[static_cast<std::size_t>(cause)]; }

}  // namespace

std::string_view get_key(Cause cause) { return get_cause_row(cause).names.key; }
std::string_view get_title(Cause cause) { return get_cause_row(cause).names.title; }
std::string_view get_heading(Cause cause) { return get_cause_row(cause).heading; }
CauseFamily get_cause_family(Cause cause) { return get_cause_row(cause).family; }
std::string_view get_key(CauseFamily family) { return family_names[static_cast<std::size_t>(family)].key; }
std::string_view get_title(CauseFamily family) { return family_names[static_cast<std::size_t>(family)].title; }

Duration Breakdown::sum_family(CauseFamily family) const {
  Duration sum{};
  for (const Cause cause : all_causes) {
    if (get_cause_family(cause) == family) sum += (*this)[cause];
  }
  return sum;
}

Duration Breakdown::get_total() const { return std::reduce(times_.begin(), times_.end()); }

}  // namespace pqshake::analysis
