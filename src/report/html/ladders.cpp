#include <algorithm>
#include <format>

#include "analysis/ladder.h"
#include "report/html/sections.h"
#include "report/numbers.h"

namespace pqshake::report {
namespace {

using namespace analysis;

constexpr std::size_t max_ladder_item_count = 70;
constexpr std::size_t max_ladder_cell_count = 500;
constexpr std::size_t max_arrow_count_with_acks = 16;

/// A packet, or a wait for a timer.
struct LadderItem {
  Duration begin{};
  std::optional<Duration> end;
  std::string from;
  std::string kind;
  std::string text;
};

std::string classify_arrow(const Arrow& arrow) {
  if (arrow.fate != Fate::delivered) return "lost";
  if (arrow.retransmission) return "sent again";
  return arrow.critical ? "on the critical path" : "other packet";
}

/// The stretches of the critical path that matter and are not propagation. Adjacent ones of one cause are joined.
std::vector<Leg> list_waits(std::span<const Leg> legs, Duration total) {
  std::vector<Leg> waits;
  for (const Leg& leg : legs) {
    if (!waits.empty() && waits.back().cause == leg.cause && waits.back().at == leg.at) {
      waits.back().end = leg.end;
    } else {
      waits.push_back(leg);
    }
  }
  std::erase_if(waits, [&](const Leg& wait) {
    const CauseFamily family = get_cause_family(wait.cause);
    const bool is_idle = family != CauseFamily::bytes && family != CauseFamily::cpu;
    return wait.cause == Cause::propagation ||
           wait.end - wait.begin < (is_idle ? std::min(min_delay, total / 20) : total / 100);
  });
  return waits;
}

std::vector<LadderItem> make_ladder_items(const SampleExplanation& explanation) {
  const Sample& sample = explanation.row.sample;
  std::vector<Arrow> arrows = explanation.arrows;
  std::erase_if(arrows, [&](const Arrow& arrow) { return arrow.sent > sample.total; });
  if (arrows.size() > max_arrow_count_with_acks) {
    std::erase_if(arrows,
                  [](const Arrow& arrow) { return arrow.kind == "ACK" && classify_arrow(arrow) == "other packet"; });
  }
  std::vector<LadderItem> items;
  items.reserve(arrows.size());
  for (const Arrow& arrow : arrows) {
    items.push_back({arrow.sent, arrow.arrived, std::string{get_name(get_sender(arrow.direction))},
                     classify_arrow(arrow), arrow.abbreviated});
  }
  for (const Leg& leg : list_waits(explanation.path.legs, sample.total)) {
    items.push_back({leg.begin, leg.end, std::string{leg.at ? get_name(*leg.at) : ""}, "wait",
                     std::format("{}: {} ms", get_title(leg.cause), format_ms(to_ms(leg.end - leg.begin)))});
  }
  // A wait directly precedes the packet that ends it.
  std::ranges::stable_sort(
      items, {}, [](const LadderItem& item) { return item.kind == "wait" ? *item.end - Duration{1} : item.begin; });
  if (items.size() > max_ladder_item_count) {
    items[max_ladder_item_count - 1] = {
        items[max_ladder_item_count - 1].begin, sample.total, "", "wait",
        std::format("{} more packets and waits", items.size() - max_ladder_item_count + 1)};
    items.resize(max_ladder_item_count);
  }
  return items;
}

void add_ladder_rows(Figure& figure, const ReportData& data, const ComparisonGroup& group, std::uint32_t cell) {
  const CellCauses& causes = data.explanation.cells[cell].causes;
  if (!causes.has_traces()) return;
  for (const auto& [slice, name] : {std::pair{Slice::typical, "Typical"}, {Slice::slowest_5, "Of the slowest 5%"}}) {
    const SampleExplanation example = explain_sample(data.results, data.results.load_sample(causes[slice].example));
    const StoredSample& row = example.row;
    const std::string title = std::format("{}: {} ms{} (sample {})", name, format_ms(to_ms(row.sample.total)),
                                          row.sample.status == Status::ok ? "" : ", unfinished", row.id);
    for (const LadderItem& item : make_ladder_items(example)) {
      figure.rows.push_back({group.name, data.get_series(cell), title, item.from, item.kind, item.text,
                             to_ms(item.begin), item.end ? to_ms(*item.end) : Field{}});
    }
  }
}

}  // namespace

void add_ladders(Document& page, const ReportData& data) {
  if (data.comparison_groups.empty()) return;
  Figure figure{.chart = "ladder",
                .title = "A typical and a slow handshake, packet by packet",
                .caption =
                    "Each is the handshake whose causes are nearest to its bar above. Packets stand in the order in "
                    "which they were sent, with their times in ms at each end: the height is not to scale. Long "
                    "ladders leave out ACKs that made no difference. 'pqshake explain --sample ID' shows any other.",
                .options = data.make_comparison_options(),
                .columns = {"view", "series", "handshake", "from", "kind", "text", "begin_ms", "end_ms"}};
  figure.options.push_back({"submenu", "series"});
  const ComparisonGroup& default_group = data.select_default_group();
  std::size_t cell_count = 0;
  for (const ComparisonGroup& group : data.comparison_groups) {
    cell_count += group.cells.size();
    if (cell_count > max_ladder_cell_count && &group != &default_group) continue;
    for (const std::uint32_t cell : group.cells) add_ladder_rows(figure, data, group, cell);
  }
  page.add_section("ladders", "Two handshakes");
  page.add_figure(figure);
}

}  // namespace pqshake::report
