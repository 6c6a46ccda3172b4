#include "workflow/sample_capture.h"

#include <algorithm>
#include <array>
#include <format>
#include <tuple>
#include <utility>

#include "analysis/trace_capture.h"
#include "base/error.h"
#include "base/text.h"
#include "workflow/campaign.h"
#include "workflow/inputs.h"
#include "workflow/sources.h"

namespace pqshake::workflow {
namespace {

// An ECDSA signature has the stored sample's length in at least one repetition of four.
constexpr int max_repetition_count = 40;

bool has_same_datagrams(const Trace& one, const Trace& other) {
  const auto get_shape = [](const TracedPacket& packet) {
    return std::tuple{packet.direction, packet.fate, packet.ip_bytes, packet.payload_bytes};
  };
  return std::ranges::equal(one.packets, other.packets, {}, get_shape, get_shape);
}

/// Returns a repetition with the datagrams of `stored` if one turns up, and otherwise the last.
Sample repeat_with_capture(const Sample& stored, const Cell& cell) {
  const auto source = make_sample_source({&cell, 1}, {.engine = {.jobs = 1, .capture = true}});
  const std::array blocks{Block{.batch = stored.batch, .first = stored.index, .count = 1}};
  for (int count = 1;; ++count) {
    MemorySink sink;
    run_campaign(*source, blocks, sink);
    Sample sample = std::move(sink.take_samples().at(0));
    if (count == max_repetition_count || has_same_datagrams(sample.trace, stored.trace)) return sample;
  }
}

}  // namespace

std::string save_sample_capture(const Results& results, const std::filesystem::path& results_path,
                                const StoredSample& row, const OutputFile& capture) {
  if (row.sample.trace.packets.empty()) {
    throw InputError{std::format("sample {} has no trace: pqshake sees packets only on its own link", row.id)};
  }
  const std::string name = escape_control_characters(capture.get_path().string());
  Cell cell = results.get_cell(row.sample.cell);
  if (cell.transport == Transport::tcp) {
    capture.write_content(analysis::encode_trace_pcapng(row.sample, cell));
    return std::format("Saved the headers of {} packets to {}.", row.sample.trace.packets.size(), name);
  }
  locate_inputs({&cell, 1}, results_path, {});
  Sample sample = repeat_with_capture(row.sample, cell);
  const bool is_same = has_same_datagrams(sample.trace, row.sample.trace);
  if (is_same) sample.capture = std::exchange(sample, row.sample).capture;
  capture.write_content(analysis::encode_trace_pcapng(sample, cell));
  return std::format(
      "Saved {} datagrams and their secrets to {}. The handshake was repeated with fresh keys and the same losses{}.",
      sample.trace.packets.size(), name,
      is_same ? ": sizes and times are those of the stored sample"
              : ", but its datagrams and times differ from the stored sample's");
}

}  // namespace pqshake::workflow
