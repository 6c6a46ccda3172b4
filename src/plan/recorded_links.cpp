#include "plan/recorded_links.h"

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <format>
#include <fstream>
#include <map>
#include <sstream>

#include "base/text.h"
#include "model/recorded_link.h"
#include "plan/axes.h"

namespace pqshake::plan {
namespace {

struct LoadedLink {
  std::shared_ptr<const std::vector<Duration>> delivery_times;
  std::string description;
};

LoadedLink load_recorded_link(const std::string& path) {
  constexpr std::uintmax_t max_trace_bytes = 100'000'000;
  std::ifstream file{path, std::ios::binary};
  if (!file) throw InputError{std::format("cannot read the trace: {}", std::strerror(errno))};
  if (std::filesystem::file_size(path) > max_trace_bytes) throw InputError{"the trace is over the limit of 100 MB"};
  std::ostringstream text;
  text << file.rdbuf();
  const auto times = parse_delivery_times(text.view());
  return {times, describe_delivery_times(*times)};
}

}  // namespace

void attach_recorded_links(std::span<Cell> cells) {
  std::map<std::string, LoadedLink> links_by_path;
  for (Cell& cell : cells) {
    for (auto& [key, input] : cell.path_files) {
      const std::string& path = input.paths.front();
      LoadedLink& link = links_by_path[path];
      if (!link.delivery_times)
        link = add_error_context(escape_control_characters(path), [&] { return load_recorded_link(path); });
      input.description = link.description;
      const Direction direction = key == "trace_up" ? Direction::up : Direction::down;
      for_each_path(cell, [&](PathSpec& spec) { spec.recorded_link[direction].delivery_times = link.delivery_times; });
    }
  }
}

}  // namespace pqshake::plan
