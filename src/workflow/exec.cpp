#include "workflow/exec.h"

#include <algorithm>
#include <format>
#include <map>

#include "analysis/survey_json.h"
#include "backend/exec/exec_source.h"
#include "base/error.h"
#include "capture/pcapng_writer.h"
#include "model/blocks.h"
#include "model/classification.h"
#include "workflow/extras.h"
#include "workflow/plan_difference.h"

namespace pqshake::workflow {
namespace {

/// Keeps what the runs of the client show beyond their samples.
class ClientRunCollector {
 public:
  ClientRunCollector(std::span<const Cell> cells, std::size_t handshake_number)
      : cells_{cells}, handshake_number_{handshake_number} {}

  void add_run(const Sample& sample, const exec::ClientRunResult& result) {
    has_only_faults_ &= sample.status != Status::ok && !has_path_obstacle(sample, cells_[sample.cell]);
    if (result.has_hello()) keep_example(sample.cell, *result.handshake);
    if (sample.status != Status::ok) return;
    const std::size_t later_count = std::max(result.handshake_count, handshake_number_) - handshake_number_;
    observations_.later_tls[sample.cell].add_sample(result.later_exchanges, later_count);
  }

  [[nodiscard]] bool has_only_faults() const { return has_only_faults_; }
  [[nodiscard]] const analysis::ExecObservations& get_observations() const { return observations_; }

  [[nodiscard]] std::string encode_anatomy() const {
    std::map<std::uint32_t, const capture::CapturedHandshake*> examples;
    for (const auto& [cell, handshake] : observations_.example_handshakes) examples[cell] = &handshake;
    return analysis::encode_observed_anatomy_survey(examples, cells_);
  }

  [[nodiscard]] ByteBuffer encode_pcapng() const {
    std::vector<capture::Frame> frames;
    for (const auto& [cell, flow] : example_flows_) frames.append_range(exec::make_client_frames(flow));
    std::ranges::stable_sort(frames, {}, &capture::Frame::time);
    return capture::write_pcapng(frames, {});
  }

 private:
  void keep_example(std::uint32_t cell, const exec::ObservedHandshake& handshake) {
    auto& examples = observations_.example_handshakes;
    const auto kept = examples.find(cell);
    if (kept != examples.end() && (kept->second.complete || !handshake.dissection->complete)) return;
    examples[cell] = *handshake.dissection;
    examples[cell].initial_window = cells_[cell].tcp.initcwnd;
    example_flows_[cell] = *handshake.connection;
  }

  std::span<const Cell> cells_;
  std::size_t handshake_number_;
  analysis::ExecObservations observations_;
  std::map<std::uint32_t, exec::RecordedFlow> example_flows_;
  bool has_only_faults_ = true;
};

// The programs choose the group. With this default, a seed loses the same packets as it does for that group in `run`.
RunHeader make_exec_header(const ExecRequest& request, std::optional<std::uint64_t> seed) {
  return {
      .plan = plan::make_plan(
          {.flags = request.settings, .defaults = {{"group", "X25519MLKEM768"}, {"samples", "100"}}, .unseeded = seed}),
      .source = RunKind::exec,
      .peer = describe_programs(request.options.client, request.options.server)};
}

/// Throws `InputError` unless `results` were measured with the request's commands and settings.
void check_same_request(const ExecRequest& request, const Results& results) {
  const RunHeader& stored = results.get_header();
  RunHeader given = make_exec_header(request, stored.plan.cells.front().seed);
  const std::string name = results.get_path().string();
  if (stored.source != RunKind::exec) throw InputError{std::format("{} does not come from 'pqshake exec'", name)};
  if (stored.peer != given.peer) {
    throw InputError{std::format(
        "{} was measured with other commands: {}. Give the same ones, or start a new file without --continue.", name,
        stored.peer)};
  }
  for (Cell& cell : given.plan.cells) cell.handshake = stored.plan.cells.front().handshake;
  const auto difference = request.settings.empty() ? std::nullopt : find_plan_difference(stored.plan, given.plan);
  if (difference) throw InputError{std::format("{} comes from a different plan. It differs in {}.", name, *difference)};
}

}  // namespace

ExecResult run_exec(const ExecRequest& request, ProgressListener& listener) {
  RunHeader header = make_exec_header(request, std::nullopt);
  std::vector<Block> blocks = list_all_blocks(header.plan.cells);
  ResultsOutput output = request.output.has_existing_results()
                             ? ResultsOutput{*request.output.path}
                             : ResultsOutput{open_results_output(request.output, {}, "exec")};
  if (output.is_continued()) {
    const store::ResultsFile results = output.open_results();
    check_same_request(request, results);
    header = results.get_header();
    blocks = find_missing_blocks(list_all_blocks(header.plan.cells), results.read_outcomes(Selection::all));
  }
  const auto pcap = request.pcap_path.transform([&](const std::filesystem::path& path) {
    return open_output(path, request.output.if_exists, request.output.protected_paths);
  });

  ClientRunCollector collector{header.plan.cells, request.options.connection};
  exec::ExecSource source{request.options,
                          header.plan.cells,
                          {.on_notice = [&](const std::string& text) { listener.show_notice(text); },
                           .on_client_run = std::bind_front(&ClientRunCollector::add_run, &collector)}};
  if (!blocks.empty()) {
    output.record_campaign(source, header, blocks, request.command_line, "the same command, with --continue -o",
                           listener);
    output.get_writer().put_document("anatomy", collector.encode_anatomy());
    output.get_writer().commit_samples();
  }
  output.close_writer();
  analysis::Summary summary = summarize_results(output.open_results());
  output.commit_file(!summary.is_partial());
  if (pcap) pcap->write_content(collector.encode_pcapng());

  const bool has_success =
      std::ranges::any_of(summary.cells, [](const analysis::CellSummary& cell) { return cell.ok > 0; });
  const bool is_successful = !summary.is_partial() && (has_success || !collector.has_only_faults());
  return {{std::move(output), std::move(summary), is_successful}, collector.get_observations()};
}

}  // namespace pqshake::workflow
