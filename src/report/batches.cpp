#include "report/batches.h"

#include <algorithm>
#include <format>

#include "report/estimates.h"
#include "report/labels.h"
#include "report/numbers.h"

namespace pqshake::report {
namespace {

using namespace analysis;

constexpr std::uint32_t batches_per_row = 10;

void add_batch_rows(Table& table, const std::string& label, std::span<const BatchFit> fits, bool shows_offset) {
  constexpr std::size_t label_column_count = 3;
  while (!fits.empty()) {
    const std::uint32_t offset = fits.front().batch / batches_per_row * batches_per_row;
    std::vector<TableCell> medians{
        label, {shows_offset ? std::format("{}+", offset) : "", Tone::dim}, {"P50", Tone::dim}};
    std::vector<TableCell> tails{{}, {}, {"P95", Tone::dim}};
    for (; !fits.empty() && fits.front().batch < offset + batches_per_row; fits = fits.subspan(1)) {
      const BatchFit& fit = fits.front();
      for (const auto& [row, fraction] : {std::pair{&medians, 0.5}, std::pair{&tails, 0.95}}) {
        const quantity::Milliseconds time{fit.times.estimate_percentile(fraction).value};
        row->resize(label_column_count + fit.batch - offset);
        row->push_back(fit.flagged ? TableCell{time, Tone::bad}.with_prefix("*") : TableCell{time});
      }
    }
    table.add_row(std::move(medians));
    table.add_row(std::move(tails));
  }
}

Table build_batch_table(const CellLabels& labels, std::span<const BatchFit> fits) {
  const std::uint32_t batch_count = std::ranges::max(fits, {}, &BatchFit::batch).batch + 1;
  std::vector<Table::Column> columns{{"ms, by batch"}, {.align = Table::Align::right}, {}};
  for (std::uint32_t i = 0; i < std::min(batch_count, batches_per_row); ++i) {
    columns.push_back({std::to_string(i), Table::Align::right});
  }
  Table table{std::move(columns)};
  while (!fits.empty()) {
    const std::uint32_t cell = fits.front().cell;
    const auto cell_fits = std::ranges::equal_range(fits, cell, {}, &BatchFit::cell);
    add_batch_rows(table, labels.format_full_label(cell), cell_fits, batch_count > batches_per_row);
    fits = fits.subspan(cell_fits.size());
  }
  return table;
}

Tone get_recurrence_tone(Recurrence verdict) {
  return std::array{Tone::bad, Tone::good, Tone::warning, Tone::warning}.at(static_cast<std::size_t>(verdict));
}

std::string describe_batch_claim(const BatchClaim& claim) {
  const std::string fresh_outliers =
      claim.fresh_outlier_count == 0 ? "no batch is" : std::format("{} of the batches are", claim.fresh_outlier_count);
  return std::format("Batch {}: {}. With fresh seeds {} {} did, and {} odd in that way.", claim.batch,
                     format_deviation(claim.deviation), format_share(claim.fresh_share.value),
                     format_share_interval(claim.fresh_share), fresh_outliers);
}

Table build_recheck_percentile_table(const RecheckVerdict& verdict, const CellLabels& labels) {
  Table table{{{verdict.baseline ? "  ms over " + labels.get_handshake_label(*verdict.baseline) : "  ms"},
               {"formal", Table::Align::right},
               {.close = true},
               {"recheck", Table::Align::right},
               {.close = true},
               {}}};
  for (const PercentileClaim& claim : verdict.percentiles) {
    std::vector<TableCell> row{std::format("  P{}", claim.percent)};
    for (const Estimate& ms : {claim.formal_ms, claim.fresh_ms}) {
      if (verdict.baseline) {
        row.emplace_back(quantity::MillisecondsDelta{ms.value});
        row.emplace_back(quantity::MillisecondsDeltaInterval{ms}, Tone::dim);
      } else {
        row.emplace_back(quantity::Milliseconds{ms.value});
        row.emplace_back(quantity::MillisecondsInterval{ms}, Tone::dim);
      }
    }
    row.emplace_back(get_title(claim.verdict));
    table.add_row(std::move(row));
  }
  return table;
}

}  // namespace

std::string format_deviation(const BatchDeviation& deviation) {
  return std::format("{} of {} took {} {} ms, against {} in the other batches", format_count(deviation.batch.hits),
                     format_count(deviation.batch.n), deviation.threshold.above ? "over" : "under",
                     format_ms(deviation.threshold.ms), format_share(deviation.rest.get_share()));
}

Document build_outliers_document(const Results& results, std::span<const BatchFit> fits, bool folds_long_list) {
  constexpr std::size_t max_unfolded_count = 3;
  const CellLabels labels{results.get_cells(), results.get_header().source};
  std::vector<RichText> sentences;
  for (const BatchFit& fit : fits) {
    if (!fit.flagged) continue;
    sentences.emplace_back(std::format("{}, batch {}: {} (p = {:.1g}).", labels.format_full_label(fit.cell), fit.batch,
                                       format_deviation(fit.deviation), fit.corrected_p_value));
  }
  const std::size_t outlier_count = sentences.size();
  const std::string batch_count = format_count(std::ssize(fits));
  Document document;
  document.add_line(outlier_count == 0
                        ? std::format("No batch of {} differs from its cell by more than chance allows.", batch_count)
                        : std::format("{} of {} batches {}, allowing for how many were looked at:", outlier_count,
                                      batch_count,
                                      outlier_count == 1 ? "does not fit its cell" : "do not fit their cells"));
  Document list;
  list.add_list(std::move(sentences), {"* ", Tone::bad});
  if (folds_long_list && outlier_count > max_unfolded_count) {
    document.add_details("Flagged batches", std::move(list));
  } else {
    document.append_document(std::move(list));
  }
  return document;
}

Document build_rechecks_document(const Results& results, std::span<const RecheckVerdict> verdicts) {
  const CellLabels labels{results.get_cells(), results.get_header().source};
  Document document;
  for (const RecheckVerdict& verdict : verdicts) {
    if (!document.is_empty()) document.add_blank_line();
    document.add_line(concatenate_text(
        {{labels.format_full_label(verdict.cell), Tone::bold},
         ": ",
         {get_title(verdict.verdict), verdict.batches.empty() ? Tone::bold : get_recurrence_tone(verdict.verdict)},
         " ",
         {std::format("({}, seed {})", format_count(verdict.n, "fresh sample"), results.get_cell(verdict.recheck).seed),
          Tone::dim}}));
    if (verdict.verdict == Recurrence::unfinished) {
      document.add_indented("  ", "The recheck was cut short, and gives no verdict. Run 'pqshake recheck' again.",
                            Wrap::never);
    }
    for (const BatchClaim& claim : verdict.batches) document.add_indented("  ", describe_batch_claim(claim));
    if (!verdict.percentiles.empty())
      document.add_table(build_recheck_percentile_table(verdict, labels), Fit::to_terminal);
  }
  return document;
}

Document build_batches_document(const Results& results, const BatchAnalysis& batches) {
  const auto& [fits, verdicts] = batches;
  Document document;
  if (fits.empty()) {
    document.add_line("There are no samples yet.");
  } else {
    const CellLabels labels{results.get_cells(), results.get_header().source};
    document.title = labels.get_common_label();
    document.add_table(build_batch_table(labels, fits), Fit::to_terminal);
    document.add_blank_line();
    document.append_document(build_outliers_document(results, fits));
  }
  if (!verdicts.empty()) {
    document.add_blank_line();
    document.add_heading("Rechecks");
    document.append_document(build_rechecks_document(results, verdicts));
  } else if (std::ranges::any_of(fits, &BatchFit::flagged)) {
    document.add_line("'pqshake recheck' measures their cells again with fresh seeds.");
  }
  return document;
}

}  // namespace pqshake::report
