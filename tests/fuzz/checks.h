#pragma once

#include <cstdlib>

#include "analysis/connection_json.h"
#include "capture/ledger.h"
#include "report/inspect.h"

namespace pqshake::fuzz {

inline void require(bool holds) {
  if (!holds) std::abort();
}

inline void check_message(const protocol::Message& message) {
  std::size_t sum = 0;
  for (const protocol::MessagePart& part : message.parts) sum += part.bytes;
  require(sum == message.bytes);
}

/// Bytes add up, and nothing that is printed can drive a terminal.
inline void check_connection(const capture::CapturedHandshake& connection) {
  for (const capture::Flight& flight : connection.flights) {
    for (const protocol::Message& message : flight.messages) check_message(message);
    const capture::ByteBreakdown ledger = compute_byte_breakdown(flight);
    std::int64_t sum = 0;
    for (const capture::ByteBreakdownEntry& entry : ledger.payload) sum += entry.bytes;
    require(std::cmp_equal(sum, flight.range.get_size()));
    for (const capture::ByteBreakdownEntry& entry : ledger.packets) sum += entry.bytes;
    require(std::cmp_equal(sum, flight.count_ip_bytes()));
  }
  const std::string printed =
      analysis::serialize_connection(connection) +
      report::render_text(report::build_connection_document(connection, report::ConnectionDetail::layers));
  require(printed.find_first_of("\x1b\a\b\r\x7f") == std::string::npos);
}

}  // namespace pqshake::fuzz
