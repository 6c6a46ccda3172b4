#include "report/findings.h"

#include <algorithm>
#include <array>
#include <format>
#include <ranges>
#include <utility>

#include "base/text.h"
#include "report/effect_sentences.h"
#include "report/labels.h"
#include "report/names.h"
#include "report/numbers.h"

namespace pqshake::report {
namespace {

std::string_view get_effect_topic(const Setting& setting, std::optional<analysis::Cause> cause) {
  if (setting.area == Setting::Area::handshake && cause && is_loss(*cause)) return "exposure";
  if (cause == analysis::Cause::window_stall) return "window";
  if (cause == analysis::Cause::hello_retry) return "retry";
  if (cause == analysis::Cause::refused_by_path) return "path";
  if (cause == analysis::Cause::serialization) return "serialization";
  if (setting.key.starts_with("loss")) return "tail";
  if (setting.key == "group") return "groups";
  if (setting.key == "cert") return "certificates";
  return setting.key == "mode" ? "resumption" : "settings";
}

class LatencyFindingFormatter {
 public:
  LatencyFindingFormatter(const RunHeader& header, const analysis::Explanation& explanation)
      : cells_{header.plan.cells},
        summary_{explanation.summary},
        labels_{cells_, header.source},
        sentences_{header, explanation, labels_} {}

  FindingText operator()(const analysis::finding::SettingEffect& effect) const {
    return {get_effect_topic(*effect.setting, effect.cause), sentences_.describe_effect(effect), effect.setting,
            effect.contrast};
  }

  FindingText operator()(const analysis::finding::AbsentEffect& absent) const {
    return {get_effect_topic(*absent.setting, std::nullopt), sentences_.describe_absent_effect(absent)};
  }

  FindingText operator()(const analysis::finding::ExtraWait& wait) const {
    const std::string_view topic =
        wait.cause == analysis::Cause::refused_by_path                                            ? "path"
        : wait.cause == analysis::Cause::hello_retry || wait.cause == analysis::Cause::quic_retry ? "retry"
                                                                                                  : "window";
    return {topic, std::format("The typical {} spends {}{} ms waiting, because {}.{}", format_subject(wait.cell),
                               wait.is_lower_bound ? "at least " : "", format_ms(wait.cost_ms),
                               sentences_.describe_cause(wait.cause, wait.cell),
                               wait.cell_count > 1 ? std::format(" That is the longest such wait, of those in {}.",
                                                                 format_count(wait.cell_count, "cell"))
                                                   : "")};
  }

  FindingText operator()(const analysis::finding::BottleneckCost& bottleneck) const {
    const auto& [estimated, measured_ms, from_cell] = bottleneck.cost;
    return {
        "serialization",
        std::format("At the bottleneck ({}) the median without losses is {} ms above that {}. The payload predicts "
                    "{} ms of this, and IP bytes {} ms.",
                    format_label(bottleneck.cell), format_ms(measured_ms.value),
                    bottleneck.is_over_baseline ? "of " + format_baseline_value(bottleneck.cell) : "without a limit",
                    format_ms(estimated.payload_ms), format_ms(estimated.ip_ms))};
  }

  FindingText operator()(const analysis::finding::TailAmplification& tail) const {
    const auto& [p50, p95, p99] = tail.factors;
    return {
        "tail",
        std::format("In {} of {}, loss raises the tail and leaves the median within 5%. For {}, P50 is {:.2f} times "
                    "the lossless one, P95 {:.1f} times and P99 {:.1f} times.",
                    tail.cell_count, format_count(tail.lossy_cell_count, "lossy cell"), format_label(tail.cell),
                    p50.value, p95.value, p99.value)};
  }

  FindingText operator()(const analysis::finding::DominantRecovery& recovery) const {
    const auto has_transport = [&](Transport transport) {
      return std::ranges::any_of(summary_.selected_cells,
                                 [&](auto index) { return cells_[index].transport == transport; });
    };
    const std::string_view pooled_cells = has_transport(Transport::tcp) && has_transport(Transport::quic)
                                              ? ", summed over the TCP and the QUIC cells"
                                          : summary_.selected_cells.size() > 1 ? ", summed over the cells"
                                                                               : "";
    return {
        "recovery",
        std::format("Of the time that losses cost the slowest 1%{}, the largest part ({}) is the {}{}.", pooled_cells,
                    format_share(recovery.share), get_title(recovery.cause),
                    recovery.cause == analysis::Cause::syn_timer ? ", which runs before any key share is sent" : "")};
  }

  FindingText operator()(const analysis::finding::LossExposure& exposure) const {
    return {"exposure",
            std::format("With {}, losses delay {} of handshakes, against {} with {}.", format_label(exposure.cell),
                        format_share(exposure.delayed_share), format_share(exposure.baseline_delayed_share),
                        format_baseline_value(exposure.cell))};
  }

  FindingText operator()(const analysis::finding::Timeouts& timeouts) const {
    const auto cause = timeouts.dominant_cause;
    return {"timeouts",
            std::format("{} of {} missed the deadline. The most, {} of {}, are with {}{}.",
                        format_count(timeouts.timeout_count), format_count(timeouts.sample_count, "handshake"),
                        format_count(timeouts.cell_timeout_count), format_count(timeouts.cell_sample_count),
                        format_label(timeouts.cell),
                        cause ? std::format(", whose slowest spent most time on \"{}\"", get_title(*cause)) : "")};
  }

  FindingText operator()(const analysis::finding::TypicalHandshake& typical) const {
    return {"typical",
            std::format("The typical {} {} {} ms. The largest part ({}) is {}.", format_subject(typical.cell),
                        typical.is_unfinished ? "ends unfinished after" : "takes", format_ms(typical.total_ms),
                        format_share(typical.dominant_share), get_title(typical.dominant_cause))};
  }

  FindingText operator()(const analysis::finding::WindowHeadroom& headroom) const {
    return {"headroom",
            std::format("With {}, the server sends {} bytes, and has {} to spare before another round trip.",
                        format_label(headroom.cell), format_count(headroom.flight_bytes),
                        format_count(headroom.spare_bytes))};
  }

  FindingText operator()(const analysis::finding::MtuThreshold& threshold) const {
    return {"thresholds", std::format("Below an MTU of {}, a {} needs another round trip.", threshold.mtu,
                                      format_subject(threshold.cell))};
  }

  FindingText operator()(analysis::finding::ReplayedCrypto replay) const {
    return {"evidence", std::format("In {}, recorded handshakes were replayed with their CPU times (crypto replay).",
                                    format_count(replay.cell_count, "cell"))};
  }

  FindingText operator()(const analysis::finding::ModelledAlgorithms& modelled) const {
    return {"evidence", std::format("Modelled by size, without the real CPU time: {}.",
                                    format_proper_names(join_items(modelled.names, ", ")))};
  }

  FindingText operator()(analysis::finding::NoSamples) const { return {"evidence", "There are no samples yet."}; }

  FindingText operator()(analysis::finding::UntracedSamples untraced) const {
    return {"evidence", std::format("No packets were traced for {}, so no cause of their time is known.",
                                    format_count(untraced.sample_count, "sample"))};
  }

  FindingText operator()(analysis::finding::WireOnlySamples wire_only) const {
    return {"evidence",
            std::format("For {} only the packets were seen: a side's CPU is all the time from what it received to what "
                        "it wrote.",
                        format_count(wire_only.sample_count, "sample"))};
  }

 private:
  [[nodiscard]] std::string format_label(std::uint32_t cell) const {
    const std::string context = labels_.format_context(cell);
    return format_proper_names(context.empty() ? labels_.format_full_label(cell) : context);
  }
  [[nodiscard]] std::string format_subject(std::uint32_t cell) const {
    return format_proper_names(labels_.format_subject(cell));
  }
  [[nodiscard]] std::string format_baseline_value(std::uint32_t cell) const {
    const analysis::CellSummary& summary = summary_.cells[cell];
    return format_proper_names(format_named_value(*summary.baseline_setting, cells_[*summary.baseline]));
  }

  std::span<const Cell> cells_;
  const analysis::Summary& summary_;
  CellLabels labels_;
  EffectSentences sentences_;
};

}  // namespace

std::vector<FindingText> describe_findings(const RunHeader& header, const analysis::Explanation& explanation) {
  const std::vector<analysis::LatencyFinding> findings = analysis::select_findings(header, explanation);
  const LatencyFindingFormatter formatter{header, explanation};
  std::vector<FindingText> texts;
  texts.reserve(findings.size());
  for (const analysis::LatencyFinding& finding : findings) texts.push_back(finding.visit(formatter));
  return texts;
}

void add_finding_list(Document& document, const RunHeader& header, const analysis::Explanation& explanation) {
  const std::vector<FindingText> findings = describe_findings(header, explanation);
  document.add_list({std::from_range, findings | std::views::transform(&FindingText::text)});
}

std::string_view describe_example_reason(analysis::ExampleSample::Reason reason) {
  return std::array{"typical",
                    "typical, and stalled by the window",
                    "typical, with the most time for bytes",
                    "one of the slowest 5%",
                    "one of the slowest 1%",
                    "did not finish"}
      .at(std::to_underlying(reason));
}

}  // namespace pqshake::report
