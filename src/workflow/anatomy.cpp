#include "workflow/anatomy.h"

#include <algorithm>

#include "capture/pcapng_writer.h"
#include "model/wire_settings.h"
#include "protocol/build.h"
#include "tls/pairing.h"
#include "workflow/sources.h"

namespace pqshake::workflow {
namespace {

using namespace std::chrono_literals;

// Long enough for two retransmissions, at about 250 and 700 ms, which identify a black hole.
Duration compute_black_hole_timeout(const HandshakeSpec& handshake) {
  const Duration cpu_time = sum_costs(tls::Pairing{handshake}.measure_turns());
  return 800ms + std::chrono::ceil<std::chrono::milliseconds>(3 * cpu_time);
}

/// Simulated QUIC clients all use one port. In a capture of several, each gets its own.
void offset_client_port(Sample& sample, std::size_t offset) {
  constexpr std::size_t port_count = 10'000;
  for (std::size_t index = 0; index < sample.capture.packets.size(); ++index) {
    ByteBuffer& packet = sample.capture.packets[index];
    auto datagram = protocol::parse_datagram(packet);
    if (!datagram) continue;
    const bool is_from_client = sample.trace.packets.at(index).direction == Direction::up;
    (is_from_client ? datagram->source : datagram->destination).port += offset % port_count;
    packet = protocol::build_udp_packet(datagram->source, datagram->destination, datagram->payload);
  }
}

/// The handshakes follow each other from `start`, a Unix time.
ByteBuffer encode_anatomy_pcapng(std::span<const analysis::HandshakeAnatomy> anatomies, Duration start) {
  std::vector<capture::Frame> frames;
  std::string key_log;
  for (const analysis::HandshakeAnatomy& anatomy : anatomies) {
    for (const analysis::TimedPacket& packet : anatomy.packets)
      frames.push_back({0, start + packet.time, packet.ip_packet});
    start = frames.back().time + 1ms;
    key_log += anatomy.key_log;
  }
  return capture::write_pcapng(frames, key_log);
}

}  // namespace

Cell make_anatomy_cell(const Cell& cell) {
  Cell result = make_wire_cell(cell);
  const bool may_hang = (result.path.path_mtu && !result.path.icmp) || result.path.middlebox == Middlebox::drop;
  if (may_hang && cell.transport == Transport::tcp) result.timeout = compute_black_hole_timeout(result.handshake);
  return result;
}

std::vector<Cell> make_other_hello_cells(const Cell& cell, std::span<const Cell> all_cells) {
  std::vector<Cell> others;
  const HelloStyle hello = cell.handshake.hello;
  if (hello.padded_to ||
      std::ranges::any_of(all_cells, [&](const Cell& other) { return other.handshake.hello != hello; }))
    return others;
  for (const HelloStyle::Offer offer : {HelloStyle::Offer::openssl, HelloStyle::Offer::browser}) {
    if (offer > hello.offer) others.emplace_back(cell).handshake.hello = {offer};
  }
  return others;
}

std::vector<analysis::HandshakeAnatomy> measure_anatomy(std::span<const Cell> cells,
                                                        const std::optional<OutputFile>& pcap) {
  const Duration start = std::chrono::system_clock::now().time_since_epoch();
  std::vector<Cell> measured;
  std::vector<std::size_t> owners;  // Of the cells after the first `cells.size()`.
  for (const Cell& cell : cells) {
    const std::size_t seed = measured.size();  // It selects QUIC's connection IDs.
    measured.emplace_back(make_anatomy_cell(cell)).seed = seed;
  }
  for (std::size_t owner = 0; owner < cells.size(); ++owner) {
    for (const Cell& other : make_other_hello_cells(cells[owner], cells)) {
      measured.push_back(make_anatomy_cell(other));
      owners.push_back(owner);
    }
  }

  std::vector<analysis::HandshakeAnatomy> anatomies;
  std::uint64_t next_frame = 1;
  // Two workers would use the same ports, and at times the same sequence numbers: one connection, in a capture.
  for (Sample& sample : measure_in_memory(measured, {.jobs = 1, .capture = true})) {
    const std::size_t index = sample.cell;
    const bool is_requested = index < cells.size();
    offset_client_port(sample, index);
    const auto budget = is_requested ? analysis::compute_round_trip_budget(sample, measured[index]) : std::nullopt;
    analysis::HandshakeAnatomy anatomy =
        analysis::dissect_sample(measured[index], std::move(sample), is_requested ? next_frame : 1);
    anatomy.budget = budget;
    next_frame += anatomy.packets.size();
    (is_requested ? anatomies : anatomies.at(owners.at(index - cells.size())).other_hellos)
        .push_back(std::move(anatomy));
  }
  if (pcap) pcap->write_content(encode_anatomy_pcapng(anatomies, start));
  return anatomies;
}

}  // namespace pqshake::workflow
