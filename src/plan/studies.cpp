#include "plan/studies.h"

#include "base/embedded.h"
#include "base/text.h"

namespace pqshake::plan {
namespace {

std::string get_study_name(const EmbeddedFile& file) { return std::filesystem::path{file.name}.stem(); }

}  // namespace

std::optional<std::string_view> find_built_in_text(const std::filesystem::path& name) {
  std::error_code ignored;
  if (std::filesystem::is_regular_file(name, ignored)) return std::nullopt;
  for (const EmbeddedFile& file : get_study_files()) {
    if (normalize_name(get_study_name(file)) == normalize_name(name.string())) return file.text;
  }
  return std::nullopt;
}

std::vector<std::string> list_study_names() {
  std::vector<std::string> names;
  for (const EmbeddedFile& file : get_study_files()) {
    if (file.name.starts_with("study-")) names.push_back(get_study_name(file));
  }
  return names;
}

}  // namespace pqshake::plan
