#include <algorithm>
#include <cmath>
#include <format>

#include "report/explain.h"
#include "report/labels.h"
#include "report/numbers.h"

namespace pqshake::report {
namespace {

using analysis::Cause;

std::string_view describe_end_event(const Sample& sample, Milestone until) {
  if (sample.status != Status::ok) return sample.status == Status::timeout ? "deadline" : "failed";
  return std::array{"the client has finished", "the server has finished", "first byte of the response",
                    "last byte of the response"}
      .at(static_cast<std::size_t>(until));
}

std::string describe_sample_outcome(const Sample& sample) {
  const std::string total = format_ms(to_ms(sample.total));
  if (sample.status == Status::timeout) return std::format("timed out after {} ms, {}", total, sample.reason);
  if (sample.status == Status::failed) return std::format("failed after {} ms: {}", total, sample.reason);
  return std::format("took {} ms", total);
}

std::string describe_sample_cell(const Results& results, const Sample& sample) {
  const CellLabels labels{{&results.get_cell(sample.cell), 1}, results.get_header().source};
  return std::format("{}{}{}; {}cell {}, batch {}", labels.format_full_label(0),
                     labels.get_common_label().empty() ? "" : ", ", labels.get_common_label(),
                     sample.cell < results.get_cells().size() ? "" : "recheck ", sample.cell, sample.batch);
}

std::string draw_share_bar(double share) {
  constexpr double full_width = 36;
  constexpr std::array<std::string_view, 8> eighths{"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
  const auto length = static_cast<std::size_t>(std::lround(share * full_width * 8));
  std::string text;
  for (std::size_t i = 0; i < length / 8; ++i) text += "█";
  return text.append(eighths.at(length % 8));
}

Table build_sample_cause_table(const analysis::Breakdown& causes) {
  Table table{{{"Where the time went"}, {"ms", Table::Align::right}, {"", Table::Align::right}, {}}};
  auto ranked = analysis::all_causes;
  std::ranges::sort(ranked, {}, [&](Cause cause) { return std::pair{-causes[cause], cause}; });
  for (const Cause cause : ranked) {
    if (causes[cause] == Duration{}) break;
    const double share = to_ms(causes[cause]) / to_ms(causes.get_total());
    table.add_row({std::format("  {}", get_title(cause)),
                   quantity::Decimal{to_ms(causes[cause]), 2},
                   TableCell{quantity::Decimal{100 * share, 1}, Tone::dim}.with_suffix("%"),
                   {draw_share_bar(share), is_loss(cause) ? Tone::bad : Tone::plain}});
  }
  table.add_row({{"  total", Tone::bold}, {quantity::Decimal{to_ms(causes.get_total()), 2}, Tone::bold}});
  return table;
}

std::vector<std::string_view> list_sample_caveats(const Sample& sample, const Cell& cell,
                                                  analysis::TraceCoverage evidence) {
  std::vector<std::string_view> notes;
  if (evidence == analysis::TraceCoverage::none)
    notes.emplace_back("This sample has no trace of its packets, so no cause is known.");
  if (evidence == analysis::TraceCoverage::wire) {
    notes.emplace_back(
        "Only the packets were seen. A side's CPU stands for all the time between what it received and what it wrote, "
        "any pause too.");
  }
  if (is_modelled(cell)) notes.emplace_back("CPU time is modelled.");
  if (sample.disturbed) {
    notes.emplace_back(sample.superseded ? "The host held this attempt up. Another took its place in the results."
                                         : "The host held this sample up, and may have changed what TCP did.");
  }
  return notes;
}

}  // namespace

Document build_sample_document(const Results& results, const analysis::SampleExplanation& explanation,
                               const LadderOptions& options) {
  const auto& [row, path, arrows] = explanation;
  const Sample& sample = row.sample;
  const Cell& cell = results.get_cell(sample.cell);
  Document document;
  document.add_heading(std::format("Sample {} {}", row.id, describe_sample_outcome(sample)), Wrap::at_spaces);
  document.add_paragraph(describe_sample_cell(results, sample));
  document.add_blank_line();
  if (path.evidence != analysis::TraceCoverage::none) {
    std::vector<RichText> lines = draw_ladder(arrows, path.legs, describe_end_event(sample, cell.until), options);
    lines.emplace_back(std::format("  ━ the critical path   █ computing   ░ waiting   bytes: {}",
                                   cell.transport == Transport::quic ? "CRYPTO and STREAM data" : "TCP payload"),
                       Tone::dim);
    document.add_preformatted(std::move(lines));
    document.add_blank_line();
  } else if (sample.connected && cell.transport == Transport::tcp) {
    document.add_line(std::format("TCP's handshake took {} ms, and the rest {} ms.",
                                  format_ms(to_ms(*sample.connected)),
                                  format_ms(to_ms(sample.total - *sample.connected))));
    document.add_blank_line();
  }
  document.add_table(build_sample_cause_table(path.causes));
  for (const std::string_view note : list_sample_caveats(sample, cell, path.evidence)) {
    document.add_blank_line();
    document.add_paragraph({note, Tone::warning});
  }
  return document;
}

}  // namespace pqshake::report
