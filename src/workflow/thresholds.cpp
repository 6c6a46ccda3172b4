#include "workflow/thresholds.h"

#include <algorithm>
#include <array>
#include <deque>
#include <map>
#include <optional>

#include "model/blocks.h"
#include "protocol/quic_packet.h"
#include "workflow/anatomy.h"
#include "workflow/campaign.h"
#include "workflow/sources.h"

namespace pqshake::workflow {
namespace {

using analysis::CellThresholds;
using analysis::MtuRange;
using analysis::MtuScan;

constexpr int min_ipv6_mtu = get_min_mtu(IpVersion::v6);

struct CommonPath {
  std::string_view name;
  int mtu;
  std::optional<IpVersion> ip;  // Empty: the cell's own.
};

constexpr std::array common_paths{
    CommonPath{"Ethernet", 1500},
    CommonPath{"PPPoE", 1492},
    CommonPath{"WireGuard", 1420},  // wg-quick's default over Ethernet.
    CommonPath{"IPv6 minimum", min_ipv6_mtu, IpVersion::v6},
};

struct CellScan {
  Cell cell;
  MtuScan progress;
  bool needs_budget = false;
  bool fills_mtu = false;  // QUIC's datagrams are as large as each MTU allows.
  std::optional<analysis::RoundTripBudget> budget;
  std::size_t handshake_count = 0;

  void record_sample(const Cell& measured_cell, Sample sample) {
    ++handshake_count;
    const auto sample_budget = needs_budget ? analysis::compute_round_trip_budget(sample, measured_cell) : std::nullopt;
    // A QUIC client sends nothing if its datagrams exceed the MTU.
    const bool is_unsent = measured_cell.transport == Transport::quic &&
                           (sample.trace.packets.empty() || sample.trace.packets.front().fate == Fate::too_big);
    const analysis::HandshakeAnatomy anatomy = is_unsent ? analysis::HandshakeAnatomy{measured_cell, sample.status}
                                                         : analysis::dissect_sample(measured_cell, std::move(sample));
    if (progress.record_handshake(anatomy) && sample_budget)
      budget = select_tighter_budget(*sample_budget, budget.value_or(*sample_budget));
  }
};

int get_min_scanned_mtu(const Cell& cell) {
  const int quic_mtu =
      static_cast<int>(protocol::quic_min_datagram_bytes) - analysis::compute_datagram_bytes(0, cell.tcp.ip);
  return std::max(get_min_mtu(cell.tcp.ip), cell.transport == Transport::quic ? quic_mtu : 0);
}

Cell make_cell_at_mtu(const CellScan& scan, int mtu, unsigned samples) {
  Cell cell = scan.cell;
  if (scan.fills_mtu) cell.quic.datagram_bytes = analysis::compute_datagram_bytes(mtu, cell.tcp.ip);
  cell.tcp.mtu = mtu;
  cell.samples = samples;
  if (cell.path.path_mtu >= mtu) {
    cell.path.path_mtu.reset();
    cell.path.icmp = false;
  }
  return cell;
}

/// All scans advance together, so that the engine starts once for each round. Returns false if none had work.
bool run_scan_round(std::deque<CellScan>& scans) {
  std::vector<Cell> cells;
  std::vector<CellScan*> owners;
  for (CellScan& scan : scans) {
    for (const auto& [mtu, samples] : scan.progress.get_pending_trials()) {
      cells.push_back(make_cell_at_mtu(scan, mtu, samples));
      owners.push_back(&scan);
    }
  }
  if (cells.empty()) return false;
  const auto source = make_sample_source(cells, {.engine = {.capture = true}});
  CallbackSink sink{[&](Sample sample) {
    const std::size_t index = sample.cell;
    owners[index]->record_sample(cells[index], std::move(sample));
  }};
  run_campaign(*source, list_all_blocks(cells), sink);
  return true;
}

/// The scans of one cell: its MTU range, each common path and its own MTU.
class CellScanSet {
 public:
  CellScanSet(std::deque<CellScan>& scans, const Cell& cell, MtuRange range, MtuScan::Scope scope)
      : cell_{make_anatomy_cell(cell)} {
    range_ = {std::max(range.min, get_min_scanned_mtu(cell)), std::max(range.max, get_min_scanned_mtu(cell))};
    range_scan_ = &scans.emplace_back(
        CellScan{.cell = cell_, .progress = {range_, scope}, .fills_mtu = cell.transport == Transport::quic});
    const auto add_path = [&](const CommonPath& path) {
      Cell path_cell = cell_;
      path_cell.tcp.ip = path.ip.value_or(cell.tcp.ip);
      path_cell.tcp.mtu = path.mtu;
      if (path_cell.tcp.ip == IpVersion::v6 && path_cell.path.path_mtu.value_or(min_ipv6_mtu) < min_ipv6_mtu) return;
      const auto existing = std::ranges::find(paths_, path_cell, [](const auto& known) { return known.second->cell; });
      paths_.emplace_back(path.name, existing != paths_.end()
                                         ? existing->second
                                         : &scans.emplace_back(path_cell, MtuScan{{path.mtu, path.mtu}, scope},
                                                               scope == MtuScan::Scope::all_flights));
    };
    for (const CommonPath& path : common_paths) add_path(path);
    add_path({"own", cell.tcp.mtu});
  }

  [[nodiscard]] CellThresholds make_result() const {
    const MtuScan& scan = range_scan_->progress;
    CellThresholds result{cell_, range_, scan.get_flight_fits(), scan.find_thresholds(), scan.find_failing_ranges()};
    for (const auto& [name, path] : paths_) {
      const TcpSpec& tcp = path->cell.tcp;
      result.common_paths.push_back({std::string{name}, tcp.mtu, tcp.ip, path->progress.find_failing_ranges().empty(),
                                     path->progress.get_flight_fits(), path->budget});
    }
    result.own_path = result.common_paths.back();
    result.common_paths.pop_back();
    result.handshake_count = range_scan_->handshake_count;
    for (const CellScanSet& other : other_hellos) result.other_hellos.push_back(other.make_result());
    return result;
  }

  std::vector<CellScanSet> other_hellos;

 private:
  Cell cell_;
  MtuRange range_;
  const CellScan* range_scan_;
  std::vector<std::pair<std::string_view, const CellScan*>> paths_;  // The cell's own comes last.
};

}  // namespace

std::vector<analysis::CellThresholds> measure_thresholds(std::span<const Cell> cells, MtuRange range) {
  std::deque<CellScan> scans;
  std::vector<CellScanSet> scan_sets;
  for (const Cell& cell : cells) {
    CellScanSet& scan_set = scan_sets.emplace_back(scans, cell, range, MtuScan::Scope::all_flights);
    for (const Cell& other : make_other_hello_cells(cell, cells)) {
      scan_set.other_hellos.emplace_back(scans, other, range, MtuScan::Scope::hellos);
    }
  }
  while (run_scan_round(scans)) {
  }
  std::vector<CellThresholds> results;
  results.reserve(scan_sets.size());
  for (const CellScanSet& scan_set : scan_sets) results.push_back(scan_set.make_result());
  return results;
}

}  // namespace pqshake::workflow
