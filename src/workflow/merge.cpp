#include "workflow/merge.h"

#include <format>
#include <map>
#include <ranges>

#include "base/error.h"
#include "base/text.h"
#include "store/results_file.h"
#include "store/writer.h"
#include "workflow/extras.h"
#include "workflow/inputs.h"
#include "workflow/plan_difference.h"

namespace pqshake::workflow {
namespace {

namespace fs = std::filesystem;

void check_compatible_shard(const Results& shard, const Results& first) {
  const std::string name = shard.get_path().string();
  if (const auto difference = find_plan_difference(shard.get_header().plan, first.get_header().plan)) {
    throw InputError{std::format("{} comes from a different plan or seed than {}. It differs in {}.", name,
                                 first.get_path().string(), *difference)};
  }
  if (shard.get_header().shard.count != first.get_header().shard.count) {
    throw InputError{std::format("{} is one of {} shards, but {} is one of {}", name, shard.get_header().shard.count,
                                 first.get_path().string(), first.get_header().shard.count)};
  }
  if (shard.get_header().source != RunKind::emulated) throw InputError{name + " is not a shard of a run"};
  if (!shard.get_rechecks().empty())
    throw InputError{name + " holds rechecks, which cannot be merged: recheck after merging"};
}

std::int64_t count_missing_samples(const Results& shard) {
  return count_samples(find_missing_blocks(list_shard_blocks(shard.get_cells(), shard.get_header().shard),
                                           shard.read_outcomes(Selection::all)));
}

/// Returns a sentence for each gap.
std::vector<std::string> write_merged_file(std::span<const fs::path> shards, const fs::path& output, bool allows_gaps) {
  const store::ResultsFile first{shards.front()};
  const std::uint32_t count = first.get_header().shard.count;
  std::map<std::uint32_t, fs::path> by_number;
  std::vector<std::string> gaps;
  for (const fs::path& path : shards) {
    const store::ResultsFile shard{path};
    check_compatible_shard(shard, first);
    const auto [earlier, is_new] = by_number.try_emplace(shard.get_header().shard.number, path);
    if (!is_new) {
      throw InputError{std::format("shard {}/{} is given twice: as {} and as {}", earlier->first, count,
                                   earlier->second.string(), path.string())};
    }
    if (const std::int64_t missing = count_missing_samples(shard); missing > 0) {
      gaps.push_back(std::format("Shard {}/{} lacks {} samples: 'pqshake run --continue {}' completes it.",
                                 earlier->first, count, missing, path.string()));
    }
  }
  std::vector<std::string> absent;
  for (std::uint32_t number = 1; number <= count; ++number) {
    if (!by_number.contains(number)) absent.push_back(std::format("{}/{}", number, count));
  }
  if (!absent.empty())
    gaps.push_back(std::format("Missing shard{}: {}.", absent.size() > 1 ? "s" : "", join_items(absent, ", ")));
  if (!gaps.empty() && !allows_gaps) {
    throw InputError{std::format("the shards do not make a whole run.\n{}\nTo merge what there is, add --partial.",
                                 join_items(gaps, "\n"))};
  }

  RunHeader header = first.get_header();
  header.shard = {};
  store::Writer{output, IfExists::replace, header}.import_file(by_number | std::views::values |
                                                               std::ranges::to<std::vector>());
  return gaps;
}

}  // namespace

MergeResult merge_shards(const MergeRequest& request) {
  const InputPaths inputs = list_input_paths(store::ResultsFile{request.shards.front()}.get_cells());
  MergeResult result{ResultsOutput{open_results_output(request.output, inputs, {})}};
  result.gaps = write_merged_file(request.shards, result.output.create_staging_file(), request.allows_gaps);
  result.output.commit_file(true);
  result.summary = summarize_results(result.output.open_results());
  return result;
}

}  // namespace pqshake::workflow
