#include "plan/combinations.h"

#include <algorithm>
#include <format>

#include "model/handshake_values.h"
#include "model/values.h"

namespace pqshake::plan {
namespace {

constexpr std::int64_t implied_response_bytes = 1000;
constexpr int min_ipv6_mtu = get_min_mtu(IpVersion::v6);

Probability get_max_loss(const PathSpec& path) { return std::ranges::max(path.loss.values); }

std::optional<SettingConflict> find_path_conflict(const PathSpec& path) {
  if (path.jitter * 2 > path.rtt) {
    return SettingConflict{"jitter", std::format("a jitter of {} needs an rtt of at least {}, not {}",
                                                 to_text(path.jitter), to_text(path.jitter * 2), to_text(path.rtt))};
  }
  // At least one packet passes between two runs of losses.
  if (path.burst && get_max_loss(path).value > *path.burst / (*path.burst + 1)) {
    return SettingConflict{"burst", std::format("runs of {} lost packets cannot add up to a loss of {}: raise burst",
                                                *path.burst, to_text(get_max_loss(path)))};
  }
  return std::nullopt;
}

}  // namespace

void normalize_cell(Cell& cell) {
  HandshakeSpec& handshake = cell.handshake;
  const bool needs_response =
      handshake.mode == Mode::early_data || cell.until == Milestone::first_byte || cell.until == Milestone::last_byte;
  if (needs_response && handshake.response_bytes == 0) handshake.response_bytes = implied_response_bytes;
  std::erase_if(handshake.also_offer,
                [&](const std::string& group) { return std::ranges::count(handshake.shares, group) > 0; });
  if (handshake.shares.size() == 1 && handshake.server_groups.size() == 1 &&
      handshake.server_groups[0] == handshake.shares) {
    handshake.server_groups.clear();
  }
  if (handshake.chain == 0 && !is_certificate_file(handshake.cert)) handshake.chain = 1;
  cell.batches = std::min(cell.batches, cell.samples);
}

std::optional<SettingConflict> find_conflict(const Cell& cell) {
  const PathSpec& path = cell.path;
  const int min_mtu = path.path_mtu.value_or(cell.tcp.mtu);
  if (cell.tcp.ip == IpVersion::v6 && min_mtu < min_ipv6_mtu) {
    return SettingConflict{path.path_mtu ? "path_mtu" : "mtu",
                           std::format("IPv6 needs an MTU of at least {}, not {}", min_ipv6_mtu, min_mtu)};
  }
  if (const HandshakeSpec& spec = cell.handshake;
      !is_certificate_file(spec.cert) && spec.chain > 1 && std::ssize(spec.issuers) > spec.chain) {
    return SettingConflict{"issuers",
                           std::format("issuers lists {0} algorithms, but chain={1} has only {1} above the leaf",
                                       spec.issuers.size(), spec.chain)};
  }
  for (const WeightedPath& member : cell.path_mix) {
    auto conflict = find_path_conflict(member.path);
    if (!conflict) continue;
    conflict->message = std::format("in {}, {}", member.name, conflict->message);
    return conflict;
  }
  return find_path_conflict(path);
}

}  // namespace pqshake::plan
