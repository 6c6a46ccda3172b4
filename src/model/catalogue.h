#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace pqshake {

struct StudySummary {
  std::string name;
  std::string title;
  std::int64_t cell_count = 0;
  std::int64_t sample_count = 0;
};

/// What `list` shows besides the model's own tables.
struct Catalogue {
  std::vector<std::string> group_names;  // Those that the loaded providers implement.
  std::string default_groups;            // Of a plan that names none.
  std::vector<StudySummary> studies;
};

}  // namespace pqshake
