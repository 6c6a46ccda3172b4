#include "report/layer_table.h"

#include <algorithm>
#include <concepts>
#include <format>
#include <map>
#include <utility>

#include "capture/ledger.h"
#include "capture/names.h"
#include "report/terminal.h"

namespace pqshake::report {
namespace {

using namespace capture;

struct LayerLine {
  std::string key;  // Lines of different columns that have the same key share a row.
  std::string label;
  TableCell value;
};

/// Without a thousands separator, as in the lists of sizes.
TableCell make_size_cell(std::integral auto size, Tone tone) {
  return {quantity::Decimal{static_cast<double>(size)}, tone};
}

/// `3×1448+20`, or only the count if that is wider than `max_width`.
std::string format_sizes(const std::vector<std::size_t>& sizes) {
  constexpr std::size_t max_width = 26;
  std::string text;
  for (auto first = sizes.begin(); first != sizes.end();) {
    const auto last = std::find_if(first, sizes.end(), [&](std::size_t size) { return size != *first; });
    text += std::format("{}{}{}", text.empty() ? "" : "+", last - first > 1 ? std::format("{}×", last - first) : "",
                        *first);
    first = last;
  }
  return get_display_width(text) <= max_width ? text : std::format("({} of them)", sizes.size());
}

std::vector<std::size_t> list_sizes(const auto& items) {
  std::vector<std::size_t> sizes;
  sizes.reserve(items.size());
  for (const auto& item : items) sizes.push_back(item.range.get_size());
  return sizes;
}

/// Sums by label, in the order of first mention.
class LabelledByteTotals {
 public:
  void add_bytes(const std::string& label, std::size_t bytes) {
    const auto found = std::ranges::find(items, label, &std::pair<std::string, std::size_t>::first);
    (found == items.end() ? items.emplace_back(label, 0) : *found).second += bytes;
  }

  std::vector<std::pair<std::string, std::size_t>> items;
};

void add_key_share(LabelledByteTotals& totals, const MessageItem& share, Side from) {
  const Group* group = find_group(share.group);
  const auto size = from == Side::client ? &Scheme::client_share_bytes : &Scheme::server_share_bytes;
  if (!group ||
      share.bytes != (from == Side::client ? group->get_client_share_bytes() : group->get_server_share_bytes())) {
    return totals.add_bytes(get_group_name(share.group) + " share", share.bytes);
  }
  for (const Scheme* scheme : {group->first, group->second}) {
    if (scheme == nullptr) continue;
    const bool ciphertext = scheme->is_post_quantum() && from == Side::server;
    totals.add_bytes(std::format("{} {}", scheme->name, ciphertext ? "ciphertext" : "public key"), scheme->*size);
  }
}

class FlightLayerLines {
 public:
  FlightLayerLines(const Flight& flight, int window) : flight_{flight} {
    add_key_material();
    for (const Message& message : flight.messages) add_message(message);
    add_transport_layers(window);
  }

  std::vector<LayerLine> lines;

 private:
  void add_key_material() {
    LabelledByteTotals totals;
    for (const Message& message : flight_.messages) {
      for (const MessageItem& material : message.material) {
        using enum MessageItem::Kind;
        const bool in_certificate = message.type == MessageType::certificate;
        if (material.kind == key_share) add_key_share(totals, material, flight_.from);
        if (material.kind == public_key) totals.add_bytes("certificates' public keys", material.bytes);
        if (material.kind == signature)
          totals.add_bytes(in_certificate ? "certificates' signatures" : "handshake signature", material.bytes);
        if (material.kind == sct_list) totals.add_bytes("SCTs", material.bytes);
        if (material.kind == ocsp_response) totals.add_bytes("OCSP response", material.bytes);
        if (material.kind == ticket) totals.add_bytes("ticket", material.bytes);
      }
    }
    std::size_t sum = 0;
    for (const auto& item : totals.items) sum += item.second;
    if (sum > 0) add_with_parts("key material", sum, totals);
  }

  void add_message(const Message& message) {
    LabelledByteTotals totals;
    int certificates = 0;
    for (const MessagePart& part : message.parts) {
      const bool named = part.field.empty() || part.field == "unread" || part.field == "compressed chain";
      totals.add_bytes(part.field == "certificate" ? std::format("certificate {}", ++certificates)
                       : named                     ? get_name(part)
                                                   : "header and fields",
                       part.bytes);
    }
    if (totals.items.size() == 1) totals.items.clear();
    add_with_parts(get_name(message) + (message.encrypted ? " (encrypted)" : ""), message.bytes, totals);
    if (message.facts.uncompressed_bytes > 0) {
      lines.push_back(
          {"uncompressed", "    before compression", make_size_cell(message.facts.uncompressed_bytes, Tone::dim)});
    }
  }

  void add_with_parts(const std::string& label, std::size_t bytes, const LabelledByteTotals& parts) {
    add_line(label, bytes);
    for (const auto& [part, size] : parts.items)
      lines.push_back({label + part, "    " + part, make_size_cell(size, Tone::dim)});
  }

  void add_transport_layers(int window) {
    const ByteBreakdown ledger = compute_byte_breakdown(flight_);
    add_line("= messages", ledger.payload.front().bytes, Tone::bold);
    add_ledger_entries(std::span{ledger.payload}.subspan(1));
    const std::string_view unit = get_unit_name(flight_);
    add_line(flight_.quic ? "= UDP payload" : "= TCP payload", flight_.range.get_size(), Tone::bold);
    if (!flight_.quic) add_line("  as records", format_sizes(list_sizes(flight_.records)));
    if (!flight_.writes.empty()) add_line("  as socket writes", format_sizes(flight_.writes));
    add_line(std::format("  as {}s", unit), format_sizes(list_sizes(flight_.wire)));
    add_ledger_entries(ledger.packets);
    add_line("= IP bytes", flight_.count_ip_bytes(), Tone::bold);
    add_line(std::format("{}s", unit), flight_.wire.size(), Tone::bold);
    if (const auto segments = flight_.find_server_name_segments()) {
      add_line(std::format("server name in {}", unit),
               segments->front() == segments->back() ? std::to_string(segments->front())
                                                     : std::format("{} to {}", segments->front(), segments->back()));
    }
    add_line(std::format("free in the last {}", unit), flight_.get_headroom());
    const std::string spare_window = std::format("{} B", flight_.count_spare_window_bytes(window));
    add_line("left in the initial window",
             flight_.quic ? spare_window
                          : std::format("{} seg, {}", flight_.count_spare_window_segments(window), spare_window));
    if (flight_.quic && flight_.quic->amplification) {
      const AmplificationBudget& budget = *flight_.quic->amplification;
      add_line("left of the amplification limit",
               std::format("{} of {} B", budget.count_spare_bytes(), budget.limit_bytes));
    }
    if (flight_.waits > 0) add_line("extra round trips", *flight_.waits, Tone::bad);
  }

  void add_ledger_entries(std::span<const ByteBreakdownEntry> entries) {
    for (const ByteBreakdownEntry& entry : entries) {
      if (entry.bytes != 0) add_line(std::format("+ {}", entry.label), entry.bytes);
    }
  }

  void add_line(const std::string& label, std::string text) { lines.push_back({label, "  " + label, std::move(text)}); }

  void add_line(const std::string& label, std::integral auto size, Tone tone = Tone::plain) {
    lines.push_back({label, "  " + label, make_size_cell(size, tone)});
  }

  const Flight& flight_;
};

struct LayerRow {
  std::string key;
  std::vector<TableCell> cells;
};

/// Fills in `column` of `rows`. A line that no earlier column has is inserted after the previous line's row.
void merge_layer_lines(std::vector<LayerRow>& rows, const std::vector<LayerLine>& lines, std::size_t column,
                       std::size_t columns) {
  std::map<std::string, int> seen;
  std::size_t next = 0;
  for (const LayerLine& line : lines) {
    const std::string key = std::format("{}#{}", line.key, seen[line.key]++);
    auto row = std::ranges::find(rows, key, &LayerRow::key);
    if (row == rows.end()) {
      row = rows.insert(rows.begin() + static_cast<std::ptrdiff_t>(next), {key, std::vector<TableCell>(columns + 1)});
      row->cells.front() = {line.label, line.value.tone};
    }
    row->cells.at(column + 1) = line.value;
    next = std::max<std::size_t>(next, row - rows.begin() + 1);
  }
}

}  // namespace

Table make_layer_table(std::span<const LayerColumn> columns) {
  std::vector<Table::Column> layout(columns.size() + 1, {.align = Table::Align::right});
  layout.front().align = Table::Align::left;
  Table table{layout};
  for (const FlightKind kind : all_flight_kinds) {
    std::vector<LayerRow> rows;
    std::vector<TableCell> headings{{std::format("{}, in bytes", get_title(kind)), Tone::bold}};
    for (std::size_t i = 0; i < columns.size(); ++i) {
      const CapturedHandshake& connection = *columns[i].connection;
      headings.emplace_back(columns[i].heading, Tone::bold);
      if (const Flight* flight = connection.find_flight(kind)) {
        merge_layer_lines(rows, FlightLayerLines{*flight, connection.initial_window}.lines, i, columns.size());
      }
    }
    if (rows.empty()) continue;
    table.add_caption();
    table.add_row(std::move(headings));
    for (LayerRow& row : rows) table.add_row(std::move(row.cells));
  }
  return table;
}

}  // namespace pqshake::report
