#include "model/sample_draws.h"

#include <algorithm>
#include <bit>

#include "model/named_paths.h"
#include "model/settings.h"

namespace pqshake {
namespace {

RandomKey derive_path_key(RandomKey key, const PathSpec& path) {
  key = key.derive_key(path.rtt.count()).derive_key(path.jitter.count());
  for (const Direction direction : {Direction::up, Direction::down}) {
    key = key.derive_key(path.rate[direction].value_or(Rate{0}).bits_per_second)
              .derive_key(std::bit_cast<std::uint64_t>(path.loss[direction].value));
  }
  return key.derive_key(std::bit_cast<std::uint64_t>(path.burst.value_or(0)))
      .derive_key(path.burst_duration.value_or(Duration{}).count());
}

Cell make_member_cell(const Cell& cell, std::size_t member_index) {
  Cell result = cell;
  if (cell.path_mix.empty()) return result;
  result.loss_key = get_stream_key(cell).get_bits();
  result.path = cell.path_mix.at(member_index).path;
  result.path_name = cell.path_mix.at(member_index).name;
  result.path_mix.clear();
  return result;
}

}  // namespace

// Shards of one run derive this key independently, so a change here keeps them from being merged.
RandomKey get_stream_key(const Cell& cell) {
  if (cell.loss_key) return RandomKey::from_bits(*cell.loss_key);
  RandomKey key = derive_path_key(RandomKey{cell.seed}, cell.path);
  for (const WeightedPath& member : cell.path_mix)
    key = derive_path_key(key, member.path).derive_key(std::bit_cast<std::uint64_t>(member.weight.value));
  return key;
}

std::size_t draw_member_index(const Cell& cell, RandomKey stream_key, std::uint32_t index) {
  if (cell.path_mix.empty()) return 0;
  double remainder = stream_key.derive_key("path").derive_key(index).draw_uniform();
  std::size_t member_index = 0;
  for (; member_index + 1 < cell.path_mix.size(); ++member_index) {
    remainder -= cell.path_mix[member_index].weight.value;
    if (remainder < 0) break;
  }
  return member_index;
}

const PathSpec& get_sample_path(const Cell& cell, RandomKey stream_key, std::uint32_t index) {
  return cell.path_mix.empty() ? cell.path : cell.path_mix[draw_member_index(cell, stream_key, index)].path;
}

Cell make_sample_cell(const Cell& cell, std::uint32_t index) {
  return make_member_cell(cell, draw_member_index(cell, get_stream_key(cell), index));
}

std::vector<NamedField> get_member_fields(const Cell& cell, std::size_t member_index, RunKind source) {
  std::vector<NamedField> fields = get_cell_fields(make_member_cell(cell, member_index), source);
  if (!cell.path_mix.empty())
    std::ranges::find(fields, std::string_view{"path_mix"}, &NamedField::name)->value = format_path_name(cell);
  return fields;
}

bool has_paired_samples(const Cell& first, const Cell& second) {
  return get_stream_key(first).get_bits() == get_stream_key(second).get_bits() &&
         first.path.draw_indexing == second.path.draw_indexing;
}

}  // namespace pqshake
