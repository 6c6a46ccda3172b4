#include "report/drops.h"

#include <algorithm>
#include <format>
#include <functional>
#include <nlohmann/json.hpp>
#include <ranges>
#include <utility>

#include "analysis/ladder.h"
#include "analysis/survey_json.h"
#include "base/text.h"
#include "model/values.h"
#include "report/estimates.h"
#include "report/json.h"
#include "report/labels.h"
#include "report/ladder.h"
#include "report/numbers.h"
#include "report/render.h"
#include "report/terminal.h"

namespace pqshake::report {
namespace {

using analysis::Cause;
using analysis::Drop;
using analysis::DropMap;

/// For a drop without a recovery step.
const char* describe_no_recovery(const Drop& drop) {
  return drop.status == Status::ok ? "none needed" : "none in time";
}

/// `ms` is empty if that side did not finish.
TableCell make_penalty_cell(std::optional<double> ms) {
  if (!ms) return {"timed out", Tone::bad};
  if (*ms == 0) return {"·", Tone::dim};
  return {quantity::MillisecondsDelta{*ms}, *ms > 1000 ? Tone::bad : Tone::plain};
}

TableCell make_recovery_cell(const Drop& drop) {
  if (drop.recovery.empty()) return {describe_no_recovery(drop), drop.status == Status::ok ? Tone::dim : Tone::bad};
  const auto get_short_title = [](Cause cause) { return cause == Cause::syn_timer ? "SYN timer" : get_title(cause); };
  return join_items(drop.recovery | std::views::transform(get_short_title), ", then ");
}

Table make_drop_table(const DropMap& map, std::size_t max_width) {
  constexpr std::size_t other_columns_width = 44;
  Table table{{{"lost"}, {"carries"}, {"cost", Table::Align::right}, {"server", Table::Align::right}, {"recovery"}}};
  for (const Drop& drop : map.drops) {
    table.add_row({std::format("{:<4} {:>2}", analysis::get_key(drop.packet.direction), drop.packet.index),
                   {fit_label(drop.carries, drop.abbreviated, max_width - other_columns_width),
                    drop.recovery.empty() ? Tone::dim : Tone::plain},
                   make_penalty_cell(drop.status == Status::ok ? std::optional{drop.penalty_ms} : std::nullopt),
                   make_penalty_cell(drop.server_penalty_ms),
                   make_recovery_cell(drop)});
  }
  return table;
}

std::string describe_loss_prediction(const DropMap& map, const analysis::LossPrediction& prediction) {
  constexpr double max_unmodelled_share = 0.1;
  const auto [up, down] = prediction.loss.values;
  const std::string loss =
      up == down ? to_text(up) + " loss each way" : std::format("{} loss up and {} down", to_text(up), to_text(down));
  std::string text = std::format("At {}, expect {} to be delayed, {} by over a second, and a mean of {} ms ({}).", loss,
                                 format_share(prediction.delayed_share), format_share(prediction.over_a_second_share),
                                 format_ms(prediction.mean_ms), format_ms_delta(prediction.mean_ms - map.lossless_ms));
  if (std::ranges::any_of(map.drops, [](const Drop& drop) { return drop.status != Status::ok; })) {
    text += " The mean is at least that, since a time-out counts only up to its deadline.";
  }
  if (prediction.two_losses_share > max_unmodelled_share) {
    text += std::format(" This is rough, since {} would lose two packets or more: measure it with 'pqshake run'.",
                        format_share(prediction.two_losses_share));
  }
  return text;
}

Figure make_drops_figure(std::span<const DropMap> maps, const SurveyLayout& layout) {
  const auto format_rtt = [](const DropMap& map) { return find_setting("rtt")->print(map.cell); };
  const bool has_single_rtt = std::ranges::adjacent_find(maps, std::not_equal_to{}, format_rtt) == maps.end();
  Figure figure{
      .chart = "drops",
      .title = "What losing one packet costs, in ms",
      .caption = std::format("Exactly one packet is lost, each in turn{}. Colours say how "
                             "the transport recovered. A dot is a loss that cost the client under a millisecond.",
                             has_single_rtt ? ", at a round-trip time of " + format_rtt(maps.front()) : ""),
      .options = {{"conditions", layout.shared_settings}},
      .columns = {"label", "direction", "packet", "carries", "penalty_ms", "recovery", "rank"}};
  for (std::size_t i = 0; i < maps.size(); ++i) {
    for (const Drop& drop : maps[i].drops) {
      // The colour is that of the first recovery step. In the legend, the two cases without one follow the causes.
      const bool is_complete = drop.status == Status::ok;
      const bool has_recovered = is_complete && !drop.recovery.empty();
      const std::string recovery{has_recovered ? get_title(drop.recovery.front()) : describe_no_recovery(drop)};
      const std::int64_t rank = has_recovered ? std::to_underlying(drop.recovery.front())
                                              : std::ssize(analysis::all_causes) + (is_complete ? 0 : 1);
      figure.rows.push_back({layout.labels[i].name, get_direction_title(drop.packet.direction),
                             std::int64_t{drop.packet.index}, drop.carries, drop.penalty_ms, recovery, rank});
    }
  }
  return figure;
}

}  // namespace

Document build_drops_document(std::span<const DropMap> maps, const SurveyLayout& layout) {
  Document details;
  for (std::size_t i = 0; i < maps.size(); ++i) {
    const DropMap& map = maps[i];
    details.add_heading(
        std::format("{}{}{}: {} ms without loss", layout.labels[i].name, layout.shared_settings.empty() ? "" : ", ",
                    layout.shared_settings, format_ms(map.lossless_ms)),
        Wrap::at_spaces);
    details.add_blank_line();
    details.add_table(make_drop_table(map, layout.line_width));
    details.add_blank_line();
    for (const auto& prediction : map.predictions) details.add_paragraph(describe_loss_prediction(map, prediction));
    details.add_blank_line();
  }
  details.add_line({"Cost: ms added to the total. Server: ms added until the server has finished.", Tone::dim});
  if (layout.graphics == Graphics::characters) return details;
  Document document;
  document.add_figure(make_drops_figure(maps, layout));
  document.add_details("Table: each loss", std::move(details));
  return document;
}

void print_drop_maps(std::span<const DropMap> maps, bool as_json) {
  if (as_json) return print_json(analysis::encode_drop_maps(maps));
  const auto cells = maps | std::views::transform(&DropMap::cell) | std::ranges::to<std::vector>();
  const CellLabels labels{cells};
  SurveyLayout layout{.shared_settings = labels.get_common_label(), .line_width = get_line_width()};
  for (std::uint32_t i = 0; i < maps.size(); ++i) layout.labels.push_back({.name = labels.format_full_label(i)});
  print_document(build_drops_document(maps, layout));
}

}  // namespace pqshake::report
