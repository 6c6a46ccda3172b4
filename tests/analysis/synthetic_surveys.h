#pragma once

#include <algorithm>
#include <chrono>
#include <utility>

#include "analysis/anatomy.h"
#include "analysis/drop_map.h"
#include "analysis/thresholds.h"

// Hand-made results of `anatomy`, `thresholds` and `drops`, with numbers that can be checked by hand.

namespace pqshake::synthetic {

inline Cell make_hybrid_cell() { return {.handshake = {.shares = {"X25519MLKEM768"}}}; }

/// One record with one message, in segments of 1000 bytes with 52 bytes of headers each.
inline capture::Flight make_single_message_flight(capture::FlightKind kind, Side from, protocol::Message message) {
  const std::size_t payload_bytes = message.bytes + 5;
  message.range = {0, payload_bytes};
  capture::Flight flight{.kind = kind, .from = from, .range = message.range, .ended = true, .capacity = 1000};
  flight.records.push_back(
      {flight.range, capture::ContentType::handshake, capture::Record::Protection::none, message.bytes});
  flight.messages.push_back(std::move(message));
  for (std::size_t begin = 0; begin < payload_bytes; begin += flight.capacity) {
    flight.frames.push_back({.range = {begin, std::min(payload_bytes, begin + flight.capacity)},
                             .ip_header_bytes = 20,
                             .transport_header_bytes = 32});
  }
  flight.wire = flight.frames;
  return flight;
}

/// A ClientHello of 1495 bytes with a key share of 1216, answered by a Certificate of 795 bytes.
inline capture::CapturedHandshake make_split_hello_connection() {
  constexpr GroupId hybrid{0x11ec};
  const protocol::Message hello{.type = protocol::MessageType::client_hello,
                                .bytes = 1495,
                                .material = {{protocol::MessageItem::Kind::key_share, 1216, {100, 1316}, hybrid}},
                                .facts = {.offered_groups = {hybrid}, .server_name = "example.test"}};
  const protocol::Message certificate{.type = protocol::MessageType::certificate, .bytes = 795};
  return {.first_frame = 7,
          .tcp_time = std::chrono::milliseconds{10},
          .flights = {make_single_message_flight(capture::FlightKind::client_hello, Side::client, hello),
                      make_single_message_flight(capture::FlightKind::server, Side::server, certificate)}};
}

inline analysis::CellThresholds make_cell_thresholds() {
  using enum capture::FlightKind;
  const analysis::FlightFit hello{
      .flight = client_hello, .bytes = 1400, .min_bytes = 1400, .segments = 1, .headroom = 48};
  const analysis::FlightFit reply{.flight = server, .bytes = 9002, .min_bytes = 9000, .segments = 7, .headroom = 100};
  analysis::CellThresholds result{
      .cell = make_hybrid_cell(),
      .flights = {hello, reply},
      .thresholds = {{.flight = client_hello, .mtu = 752, .segments = 2, .segments_below = 3},
                     {.flight = client_hello, .mtu = 1452, .segments = 1, .segments_below = 2},
                     {.flight = server,
                      .mtu = 953,
                      .shortest_signature_mtu = 952,
                      .segments = 7,
                      .segments_below = 11,
                      .extra_round_trips_below = 1}},
      .failing_ranges = {{576, 600}},
      .common_paths = {{"Ethernet", 1500, IpVersion::v4, true, {hello, reply}},
                       {"IPv6 minimum", 1280, IpVersion::v6, false, {}}},
      .handshake_count = 24};
  analysis::CellThresholds browser{
      .cell = result.cell,
      .flights = {{.flight = client_hello, .bytes = 2000, .min_bytes = 2000, .segments = 2}},
      .thresholds = {{.flight = client_hello, .mtu = 1052, .segments = 2, .segments_below = 3}}};
  browser.cell.handshake.hello = {HelloStyle::Offer::browser};
  result.other_hellos.push_back(std::move(browser));
  return result;
}

inline analysis::DropMap make_drop_map() {
  using enum analysis::Cause;
  return {.cell = make_hybrid_cell(),
          .lossless_ms = 100.5,
          .drops = {{.packet = {Direction::up, 0},
                     .carries = "SYN",
                     .abbreviated = "SYN",
                     .ip_bytes = 60,
                     .status = Status::timeout,
                     .penalty_ms = 499.5},
                    {.packet = {Direction::up, 1},
                     .carries = "ACK",
                     .abbreviated = "ACK",
                     .ip_bytes = 52,
                     .server_penalty_ms = 0},
                    {.packet = {Direction::down, 2},
                     .carries = "ServerHello",
                     .abbreviated = "SH",
                     .ip_bytes = 1500,
                     .penalty_ms = 250.25,
                     .server_penalty_ms = 251,
                     .recovery = {tail_loss_probe, fast_retransmit}}}};
}

}  // namespace pqshake::synthetic
